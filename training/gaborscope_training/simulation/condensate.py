"""The Gross-Pitaevskii equation, by split-step Fourier, in the units of `trap`.

A wave function is indexed [y, x], or [z, y, x] with z along the probe beam. In two dimensions z is
in the Thomas-Fermi limit, so the interaction goes as the column density to the power 2/3.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import fft

from gaborscope.arrays import Array, Floats
from gaborscope_training.simulation.trap import Trap

# The grid's step, a little under the width of a black soliton.
SPACING = 0.85
# The phase that the grid's fastest wave gains in a step. Beyond π the scheme is unstable.
_FASTEST_PHASE = 2.0
# In flight the interaction dies away, so a step may be this share of the time flown.
_FLIGHT_STEP = 0.025
# Imaginary time that turns the Thomas-Fermi shape into the ground state.
_SETTLING = 10.0


class Gas:
    """A grid that reaches so far along each axis. The interaction is the density to a `power`."""

    potential: Array

    def __init__(self, reach: Floats, power: float) -> None:
        sizes = [fft.next_fast_len(math.ceil(2 * half / SPACING), real=True) for half in reach]
        self.axes = _crossed([(np.arange(size) - (size - 1) / 2) * SPACING for size in sizes])
        self.waves = _crossed([math.tau * fft.fftfreq(size, SPACING) for size in sizes])
        self._kinetic = [wave**2 / 2 for wave in self.waves]
        self._power = power
        self._step = _FASTEST_PHASE / (len(sizes) * (math.pi / SPACING) ** 2 / 2)

    @cached_property
    def ground(self) -> Array:
        density = np.maximum(1 - self.potential, 0) ** (1 / self._power)
        return self.cool(np.sqrt(density).astype(np.complex64), _SETTLING)

    @property
    def sound_speed(self) -> Array:
        """Kept above zero, so that a soliton has a finite width in the cloud's thin edge."""
        speed: Array = np.sqrt(self._power * np.maximum(1 - self.potential, 0.05))
        return speed

    def cool(self, wave: Array, duration: float) -> Array:
        """Evolve in imaginary time at a fixed chemical potential, which damps all but vortices."""
        step = np.float32(self._step)
        damping = np.exp(-step * sum(self._kinetic))
        for _ in range(round(duration / step)):
            wave = fft.ifftn(fft.fftn(wave) * damping, overwrite_x=True)
            wave *= np.exp(-step * (self._energy(wave) - 1))
        return wave

    def hold(self, wave: Array, duration: float) -> Array:
        steps = round(duration / self._step)
        return self._evolve(wave, np.full(steps, self._step), np.ones((steps, 3)))

    def fly(self, wave: Array, duration: float, expansion: Callable[[Floats], Floats]) -> Array:
        """`expansion` gives the factor by which x, y and z have grown, a row a time."""
        times = [0.0]
        while times[-1] < duration:
            step = max(self._step, _FLIGHT_STEP * times[-1])
            times.append(min(times[-1] + step, duration))
        steps = np.diff(times)
        return self._evolve(wave, steps, expansion(times[1:] - steps / 2))

    def _evolve(self, wave: Array, steps: Floats, expansions: Floats) -> Array:
        for step, expansion in zip(steps, expansions, strict=True):
            wave = fft.fftn(wave)
            for kinetic, factor in zip(self._kinetic, expansion, strict=False):
                wave *= _turn(kinetic * np.float32(-step / factor**2))
            wave = fft.ifftn(wave, overwrite_x=True)
            wave *= _turn(self._energy(wave) * np.float32(-step / expansion.prod()))
        return wave

    def _energy(self, wave: Array) -> Array:
        # A logarithm and an exponential use vector instructions, and a power does not.
        density = wave.real**2 + wave.imag**2 + np.float32(1e-12)
        energy: Array = np.exp(np.log(density) * np.float32(self._power)) + self.potential
        return energy


class Condensate(Gas):
    """The grid of one cigar. In flight it expands with the cloud, so it never has to grow."""

    def __init__(self, trap: Trap, dimensions: int = 2) -> None:
        self.trap, self.dimensions = trap, dimensions
        reach = 1.3 * trap.radii[:dimensions] + 5
        # A dip sheds waves along the cigar, which must not come back in from the other end.
        reach[0] = max(1.15 * trap.radii[0], trap.radii[0] + 4 * trap.dip_width)
        super().__init__(reach, 1.0 if dimensions == 3 else 2 / 3)
        trapping = zip(trap.frequencies.tolist(), self.axes, strict=False)
        self.potential = np.asarray(
            sum((frequency * axis) ** 2 / 2 for frequency, axis in trapping)
        )

    def release(self, wave: Array) -> Array:
        return self.fly(wave, self.trap.flight, self.trap.expansion)


def windings(wave: Array) -> Array:
    """Return the phase's turns around each cell of a plane. From +x towards +y is positive."""
    along_x = np.angle(wave[:, 1:] * wave[:, :-1].conj())
    along_y = np.angle(wave[1:] * wave[:-1].conj())
    turns: Array = along_x[:-1] + along_y[:, 1:] - along_x[1:] - along_y[:, :-1]
    return np.rint(turns / math.tau).astype(int)


def _turn(phase: Array) -> Array:
    turned = np.empty(phase.shape, np.complex64)
    turned.real, turned.imag = np.cos(phase), np.sin(phase)
    return turned


def _crossed(axes: list[Array]) -> list[Array]:
    """Shape x, y and z so that they broadcast, with x last."""
    return [axis.astype(np.float32).reshape(-1, *[1] * index) for index, axis in enumerate(axes)]
