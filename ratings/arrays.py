"""Names for the array types that the rating code passes around."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
# A list, an array or a data-frame column.
Column = Collection[Any]
