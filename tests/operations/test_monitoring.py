from dataclasses import replace

from harness.log_client import CROP
from prometheus_client.parser import text_string_to_metric_families

from gaborscope import load_model


def metric(client, name):
    """Return a metric's value for each set of labels, these in the order of their names."""
    return {
        tuple(value for _, value in sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
        if sample.name == name
    }


def test_metrics_count_shots_and_requests_under_a_fixed_set_of_names(client):
    for _ in range(2):
        client.get(f"/shots/{client.post('/predict', content=CROP).json()['id']}")
    client.post("/predict", content=b"")
    client.get("/no/such/route")
    assert metric(client, "gaborscope_request_seconds_count") == {
        ("200", "/predict"): 2,
        ("200", "/shots/{id}"): 2,
        ("422", "/predict"): 1,
        ("404", "other"): 1,
    }
    labels = "longitudinal", "solitons", "ok", str(load_model().version)
    assert metric(client, "gaborscope_shots_total") == {labels: 2}
    assert metric(client, "gaborscope_refused_uploads_total") == {("unreadable",): 1}


def test_drift_names_the_one_feature_that_has_moved(client, store):
    bundled = store.get("solitons")
    percentiles = bundled.artifact.percentiles.copy()
    percentiles[:, 2] += percentiles[-1, 2] - percentiles[0, 2]
    store.add("moved", replace(bundled.artifact, percentiles=percentiles))
    moved = bundled.feature_names[2]

    def post(count):
        for model in ["solitons", "moved"] * count:
            client.post("/predict", params={"model": model}, content=CROP)

    post(29)
    assert client.get("/drift?model=moved").json()["drifted"] is False
    post(1)
    assert client.get("/drift").json()["drifted"] is False
    drift = client.get("/drift?model=moved").json()
    assert [feature["name"] for feature in drift["features"] if feature["drifted"]] == [moved]
    assert drift["features"][0]["meaning"] in drift["message"]
    assert metric(client, "gaborscope_feature_drift")[moved, "moved", "1"] == 1
    assert metric(client, "gaborscope_drifted_features")["moved", "1"] == 1
