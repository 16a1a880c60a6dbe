import numpy as np
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.released import room_for
def any_kinds(condensate, random):
    count = random.choice([0, 1, 2, 3, random.integers(4, 13)], p=[0.12, 0.54, 0.2, 0.08, 0.06])
    share = random.choice([0.0, 0.5, 1.0], p=[0.25, 0.6, 0.15]) if count > 1 else 0.5
    return ["vortex" if random.random() < share else "soliton" for _ in range(min(count, room_for(condensate)))]
