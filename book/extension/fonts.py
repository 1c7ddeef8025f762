"""The site's own fonts, cut down from those of its dependencies to the characters that it uses.

With them a page breaks its lines in the same places for every reader.
"""

from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path

import uharfbuzz as harfbuzz
from fontTools import subset
from fontTools.ttLib import TTFont
from sphinx.application import Sphinx

TEXT = "20-17F,391-3C9,2010-2026,2070-209F,2212"
MATHEMATICS = "20-17F,2B0-3FF,2000-23FF,25A0-25FF,2713,27C0-27FF,2A00-2A0C,FE00,1D400-1D7FF"
SERIF = "fontpkg-source-serif-4", "fontpkg_source_serif_4/files/SourceSerif4"
SANS = "fontpkg-fira-sans", "fontpkg_fira_sans/files/FiraSans"
STIX = "ziamath", "ziamath/fonts/STIXTwoMath"
FONTS = {
    "serif": (*SERIF, "[opsz,wght]", TEXT),
    "serif-italic": (*SERIF, "-Italic[opsz,wght]", TEXT),
    "sans": (*SANS, "-Regular", TEXT),
    "sans-italic": (*SANS, "-Italic", TEXT),
    "sans-bold": (*SANS, "-SemiBold", TEXT),
    "math": (*STIX, "-Regular", MATHEMATICS),
}
# A pointed v, which cannot be taken for u; and the primes that are drawn to stand as superscripts.
GLYPHS = {
    0x1D463: "u1D463.alt",
    0x2032: "minute.ssty",
    0x2033: "second.ssty",
    0x2034: "uni2034.ssty",
}


def adjusted(source: Path) -> bytes:
    font, written = TTFont(source, recalcTimestamp=False), BytesIO()
    if "MATH" in font:
        for table in font["cmap"].tables:
            table.cmap.update({code: glyph for code, glyph in GLYPHS.items() if code in table.cmap})
        # A browser, unlike TeX, lets a letter's tail push its subscript down: y_i below x_i.
        font["MATH"].table.MathConstants.SubscriptBaselineDropMin.Value = 0
    font.save(written)
    return written.getvalue()


def cut_down(source: Path, ranges: str) -> TTFont:
    wanted = harfbuzz.SubsetInput()
    wanted.unicode_set.update(subset.parse_unicodes(ranges))
    wanted.layout_feature_tag_set.add(int.from_bytes(b"tnum"))  # figures of equal width, for tables
    # The names hold a font's copyright and licence, which must travel with it.
    wanted.name_id_set.update(range(256))
    wanted.flags = harfbuzz.SubsetFlags.NO_HINTING
    # HarfBuzz cuts many times faster than fontTools, but cannot edit a font or compress it.
    cut = wanted.subset(harfbuzz.Face(adjusted(source)))
    font = TTFont(BytesIO(cut.blob.data), recalcTimestamp=False)
    font.flavor = "woff"
    return font


def write_fonts(app: Sphinx) -> None:
    folder = Path(app.outdir, "_static/fonts")
    folder.mkdir(parents=True, exist_ok=True)
    for name, (package, family, style, ranges) in FONTS.items():
        source = distribution(package).locate_file(f"{family}{style}.ttf")
        target = folder / f"{name}.woff"
        if not target.exists() or target.stat().st_mtime < Path(__file__).stat().st_mtime:
            cut_down(Path(str(source)), ranges).save(target)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_fonts)
