"""Making files with GDAL, and seeing ours through it. Bands come first."""

import re

import numpy as np
from driver import call, succeed

GRID = (500000, 30, 0, 4100000, 0, -20)


def create(gdal, samples, *options, grid=GRID, system="EPSG:32633", name="in.tif", nodata=None):
    """The file is complete once the dataset is let go."""
    bands = np.reshape(samples, (-1, *samples.shape[-2:]))
    kind = gdal.GetDataTypeByName({"uint8": "Byte"}.get(samples.dtype.name, samples.dtype.name))
    dataset = gdal.GetDriverByName("GTiff").Create(name, *bands.shape[:0:-1], len(bands), kind, list(options))
    if grid:
        dataset.SetGeoTransform(grid)
        dataset.SetProjection(system)
    for number, band in enumerate(bands, 1):
        if nodata is not None:
            dataset.GetRasterBand(number).SetNoDataValue(nodata)
        dataset.GetRasterBand(number).WriteArray(band)
    return dataset


def add_mask(gdal, dataset, missing, internal=True):
    """One for all bands, or one for each, which GDAL writes only beside the file."""
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "YES" if internal and missing.ndim == 2 else "NO")
    if missing.ndim == 2:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    for number, plane in enumerate(missing.reshape(-1, *missing.shape[-2:]), 1):
        if missing.ndim == 3:
            dataset.GetRasterBand(number).CreateMaskBand(0)
        dataset.GetRasterBand(number).GetMaskBand().WriteArray(np.uint8(~plane) * 255)
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", None)


def run(gdal, pipeline, *words, source="in.tif", out="out.tif"):
    succeed("run", pipeline, source, "-o", out, *words)
    return gdal.Open(out)


def little_memory(*words):
    """The option for about the least that the command can do with."""
    least = int(re.search(r"it needs (\d+)M of memory", call(*words, "--memory", "1M").stderr)[1])
    return ["--memory", f"{least + 4}M"]


def bands_of(gdal, dataset):
    return gdal.Info(dataset, format="json")["bands"]


def masked(dataset, overview=None):
    """What GDAL takes for the samples, and for missing."""
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    bands = bands if overview is None else [band.GetOverview(overview) for band in bands]
    samples = np.ma.array([b.ReadAsArray() for b in bands], mask=[b.GetMaskBand().ReadAsArray() == 0 for b in bands])
    return samples[0] if len(bands) == 1 else samples


def assert_same(found, expected, tolerance=0):
    """The same samples are missing, and the others are equal."""
    missing = np.ma.getmaskarray(expected)
    np.testing.assert_array_equal(np.ma.getmaskarray(found), missing)
    np.testing.assert_allclose(np.ma.getdata(found)[~missing], np.ma.getdata(expected)[~missing], 0, tolerance)
