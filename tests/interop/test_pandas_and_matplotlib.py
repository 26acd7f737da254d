import pandas as pd
import pytest
from matplotlib.figure import Figure

from tinygrad_nn import (
    Value,
    mean,
    nn,
)


def test_a_data_frame_is_not_read_as_its_headers():
    for fn in (mean, nn.MLP(2, [1])):
        with pytest.raises(TypeError, match=r"one row .* table of shape \(1, 2\)"):
            fn(pd.DataFrame([[5.0, 7.0]]))
    assert mean(pd.DataFrame([[5.0, 7.0]]).iloc[0]) == 6


def test_plotting_values_says_to_plot_their_data():
    with pytest.raises(TypeError, match=r"x\.data"):
        Figure().subplots().plot([Value(1), Value(2)])
