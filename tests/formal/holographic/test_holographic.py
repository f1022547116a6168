import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.linalg import circulant

from onps.automata import InputError, LimitError
from onps.formal import holographic as hrr
from onps.formal.holographic import Hologram, bind, clean_up, cosine, inner, superpose, unbind

seeds, sizes = st.integers(0, 2**32), st.integers(1, 65)


@given(seeds, sizes)
def test_the_operations_are_those_of_circulant_matrices(seed, size):
    a, b = np.random.default_rng(seed).normal(size=(2, 3, size))
    x, y = Hologram.of(a), Hologram.of(b)
    assert np.allclose(bind(x[0], y).vectors, b @ circulant(a[0]).T)
    assert np.allclose(unbind(y, x[0]).vectors, b @ circulant(a[0]))
    assert np.allclose(inner(x, y), a @ b.T)
    assert np.allclose(x.norms, np.linalg.norm(a, axis=1))
    assert np.allclose(cosine(x, y[1]), a @ b[1] / np.linalg.norm(a, axis=1) / np.linalg.norm(b[1]))
    assert np.allclose(superpose(x, [2, -1, 0.5]).vectors, [2, -1, 0.5] @ a)


@given(seeds, sizes)
def test_a_unitary_key_makes_the_round_trip(seed, size):
    key, value = hrr.unitary_codes((), size, seed), hrr.random_codes((4,), size, seed + 1)
    key = Hologram.of(key.vectors)
    assert np.allclose(unbind(bind(key, value), key).vectors, value.vectors, atol=1e-5)


@given(seeds, st.integers(1, 12), st.sampled_from([hrr.random_codes, hrr.unitary_codes]))
def test_every_pair_of_a_superposition_is_recalled(seed, pairs, make):
    keys, values = make((2, pairs), 2048, seed)
    trace = superpose(bind(keys, values))
    assert clean_up(unbind(trace, keys), values).tolist() == list(range(pairs))


@given(seeds, st.integers(1, 12))
def test_an_unrelated_key_recalls_only_noise(seed, pairs):
    keys, values, strangers = hrr.unitary_codes((3, pairs), 2048, seed)
    trace = superpose(bind(keys, values))
    assert abs(cosine(unbind(trace, strangers), values)).max() < 6 / 2048**0.5


def test_fractional_powers_add_and_have_a_gaussian_kernel():
    values = np.array([0, 0.5, 1, 1.5, 3])
    codes = hrr.fractional_powers(values, 8192, 0)
    assert np.allclose(bind(codes[1], codes[2]).vectors, codes[3].vectors, atol=1e-6)
    assert np.allclose(cosine(codes, codes[0]), np.exp(-(values**2) / 2), atol=0.04)


def test_the_hebbian_update_ends_at_the_weighted_mean_and_leaves_a_lone_code():
    links = np.array([[0, 1, 0, 0], [1, 0, 2, 0], [0, 2, 0, 0], [0, 0, 0, 0]])
    codes = np.array([[6.0], [0], [3], [7]])
    for _ in range(100):
        codes = hrr.hebbian(codes, links, 0.5)
    assert np.allclose(codes.ravel(), [2, 2, 2, 7])


@pytest.mark.parametrize("operation", [bind, unbind, inner, cosine, clean_up, Hologram.__add__])
def test_dimensions_must_agree_even_when_the_spectra_have_one_length(operation):
    with pytest.raises(InputError, match="the dimensions differ: 8 and 9"):
        operation(Hologram.of(np.ones((2, 8))), Hologram.of(np.ones((2, 9))))


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: bind(Hologram.of(np.ones((2, 4))), Hologram.of(np.ones((3, 4)))), "broadcast"),
        (lambda: superpose(Hologram.of(np.ones((2, 4))), [1]), "one weight for each"),
        (lambda: clean_up(Hologram.of([1]), Hologram.of(np.ones((0, 1)))), "at least one code"),
        (lambda: Hologram.of([1j]), "real vectors"),
        (lambda: Hologram(np.ones(3, complex), 8), "dimension 8"),
        (lambda: hrr.unitary_codes((1,), 0, 0), "at least 1"),
        (lambda: hrr.hebbian(np.ones((3, 2)), np.ones((2, 2)), 0.5), "do not fit"),
    ],
)
def test_bad_input_is_named(work, message):
    with pytest.raises(InputError, match=message):
        work()


def test_a_huge_codebook_is_refused():
    with pytest.raises(LimitError):
        hrr.random_codes((1000,), 10**9, 0)
