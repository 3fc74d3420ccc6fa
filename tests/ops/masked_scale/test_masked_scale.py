import numpy as np

from tests.draws import Draw


def test_equals_the_reference_for_every_dtype_row(backend):
    draw = Draw(1, backend.keeps_non_finite)
    for x_type, mask_type, _ in backend.rows("masked_scale"):
        for shape in (
            *(draw.shape(0) for _ in range(4)),
            (draw.pick((511, 512, 513, 48 * 512 + 1, 100003)),),
        ):
            scale = draw.pick((1 / 0.9, -2, 0, 1e-40, 3e38, np.float32(0.1)))
            backend.check("masked_scale", draw.floats(shape, x_type), draw.values(shape, mask_type), scale)
    backend.assert_covered("masked_scale")


def test_the_mask_multiplies(backend):
    y = backend.call("masked_scale", np.float16([1, 2, np.inf]), np.uint8([255, 0, 0]), 2)
    assert y[:2].tolist() == [510, 0]
    assert np.isnan(y[2]) or not backend.keeps_non_finite


def test_the_product_is_rounded_once(backend):
    # In float16 the first product would overflow.
    assert backend.call("masked_scale", np.float16([60000]), np.float16([4]), 0.25)[0] == 60000
