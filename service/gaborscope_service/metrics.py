"""Counts and latencies for Prometheus. Workers share them through PROMETHEUS_MULTIPROC_DIR."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gaborscope.model.answers import Prediction
from gaborscope_service.log.drift import Drift

_SECONDS = (0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        shots = Counter(
            "gaborscope_shots",
            "Shots answered.",
            ["model", "version", "status", "label"],
            registry=registry,
        )
        seconds = Histogram(
            "gaborscope_request_seconds",
            "The time from a request's headers to the end of its reply.",
            ["route", "code"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.unlogged = Counter(
            "gaborscope_unlogged_shots", "Shots that the log failed to take.", registry=registry
        )
        self._refused = Counter(
            "gaborscope_refused_uploads",
            "Uploads that got no answer.",
            ["status"],
            registry=registry,
        )
        # Looking labels up costs more than counting.
        self._shots, self._seconds = cache(shots.labels), cache(seconds.labels)
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def count_shot(self, shot: Prediction) -> None:
        self._shots(shot.model, shot.version, shot.status, shot.label).inc()

    def count_refusal(self, status: str) -> None:
        self._refused.labels(status).inc()

    def refusals(self) -> dict[str, int]:
        """Return how many uploads all workers have refused, by the refusal's status."""
        return {
            sample.labels["status"]: int(sample.value)
            for metric in self._registry.collect()
            for sample in metric.samples
            if sample.name == "gaborscope_refused_uploads_total"
        }

    def time_request(self, route: str, http_code: int, seconds: float) -> None:
        self._seconds(route, http_code).observe(seconds)

    def text(self, drifts: Iterable[Drift]) -> bytes:
        return generate_latest(self._registry) + generate_latest(_DriftCollector(drifts))


@dataclass
class _DriftCollector:
    drifts: Iterable[Drift]

    def collect(self) -> Iterator[Metric]:
        drifted = GaugeMetricFamily(
            "gaborscope_drifted_features",
            "How many features and figures have drifted.",
            labels=["model", "version"],
        )
        outside = GaugeMetricFamily(
            "gaborscope_feature_drift",
            "The share of recent values outside their usual range.",
            labels=["model", "version", "feature"],
        )
        for drift in self.drifts:
            model = [drift.model, str(drift.version)]
            drifted.add_metric(model, sum(feature.drifted for feature in drift.features))
            for feature in drift.features:
                outside.add_metric([*model, feature.name], feature.outside)
        yield from (drifted, outside)


def _is_upload(scope: Scope) -> bool:
    return scope["method"] == "POST" and not scope["path"].startswith("/view/")


class Timing:
    """Times every request, under its route's pattern so that callers cannot invent labels.

    It also counts refused uploads, but not the page's own, whose sender is looking at the refusal.
    """

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, http_code = perf_counter(), 500

        async def note_code(message: Message) -> None:
            nonlocal http_code
            http_code = message.get("status", http_code)
            if http_code >= 400 and message.get("body") and _is_upload(scope):
                self._metrics.count_refusal(json.loads(message["body"])["status"])
            await send(message)

        try:
            await self._app(scope, receive, note_code)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.time_request(route, http_code, perf_counter() - start)
