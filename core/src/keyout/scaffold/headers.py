"""What a column's header says about it. Darwin Core's terms are among the words."""

import re

from ..reading.numbers import GRAMS, METRES, unit_factor


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Lowest first. A word here makes a rank only if each taxon keeps to one value.
RANKS = _set("""species aggregate complex clade lineage subseries series subsection section sect subgenus genus subtribe
    tribe subfamily family superfamily suborder order subclass class division phylum kingdom""")
TARGETS = ["taxon", "scientificName", "binomial", "species", "taxonName", "speciesName", "class", "label"]
_NAMING = _set("""taxon taxa taxonomy species sp spp subspecies ssp subsp variety genus subgenus family binomial epithet
    english german french spanish dutch swedish polish czech hungarian italian
    scientific vernacular common latin generic determination det identification synonym basionym classification""")
_ABOUT_A_NAME = _set("""name names std id key code no number prior previous original accepted current old new field
    final verbatim full specific infraspecific higher author authorship rank usage a priori posteriori guess""")

# Best first: specimens of one of these are more alike than others of their taxon.
GROUPS = [
    "population",
    "pop",
    "colony",
    "clone",
    "individual",
    "plot",
    "stand",
    "site",
    "station",
    "locality",
    "location",
]
_NUMBERING = _set("id code no nr num number name key")
_IDENTIFYING = _set("id uuid guid barcode voucher accession catalog catalogue")
_IDENTIFYING_ALONE = _NUMBERING | _set("""specimen sample record collection coll field row index sheet plant tag serial
    occurrence unnamed column""")
PLACES = _set("""country county province municipality locality location continent district parish department township
    town city island utm easting northing mgrs gps coordinates coordinate georeference georeferenced wkt geography""")
_PLACES_ALONE = _set(
    "state region area place site station plot grid ref reference square verbatim water body code name"
)
_RECORD_KEEPING = _set("""folder drawer cabinet shelf cupboard herbarium museum institution collector collectors
    recorder observer determiner determined photographer curator recorded identified measured entered modified created
    updated interpreted license licence rights dataset url doi genbank citation datum protocol preparations disposition
    basis""")
_RECORD_KEEPING_ALONE = _set("""collection collected coll leg det by event sampling year month day time start end of
    source reference references file filename path image photo media type status occurrence taxonomic nomenclatural
    language issue fold split set batch project author operator individual count qualifier identification
    establishment means elevation accuracy precision uncertainty code name number no""")
_REMARKS = _set("notes note remarks remark comments comment description")

_PLACE_KINDS = {
    "latitude": _set("latitude lat"),
    "longitude": _set("longitude lon long lng"),
    "altitude": _set("altitude alt elevation elev"),
}
_ABOUT_A_PLACE = _set("""decimal dec verbatim gps deg degrees dd dms wgs n s e w min max minimum maximum mean from to in
    asl masl a l""") | frozenset(METRES)
_KNOWN = _NAMING.union(_ABOUT_A_NAME, GROUPS, _IDENTIFYING, _IDENTIFYING_ALONE, PLACES, _PLACES_ALONE, _REMARKS)
_KNOWN = _KNOWN.union(_RECORD_KEEPING, _RECORD_KEEPING_ALONE, _ABOUT_A_PLACE, *_PLACE_KINDS.values(), ["date"])


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text).casefold())


def terms(header: str) -> set[str]:
    """`decimalLatitude`, `Decimal latitude` and `DECIMALLATITUDE` give the same terms."""
    return {term for word in words(header) for term in _parted(word) or [word]}


def _parted(word: str) -> list[str] | None:
    """A word as a run of known ones, if it is that."""
    if word in _KNOWN:
        return [word]
    for at in range(len(word) - 2, 1, -1):
        if word[:at] in _KNOWN and (rest := _parted(word[at:])) and max(map(len, [word[:at], *rest])) > 3:
            return [word[:at], *rest]
    return None


def names_a_taxon(header: str) -> bool:
    found = terms(header)
    return bool(found & _NAMING) and found <= _NAMING | _ABOUT_A_NAME


def names_a_rank(header: str) -> bool:
    found = terms(header) - {"name"}
    return len(found) == 1 and found <= RANKS


def group_priority(header: str) -> int | None:
    found = [word for word in terms(header) if word not in _NUMBERING]
    return GROUPS.index(found[0]) if len(found) == 1 and found[0] in GROUPS else None


def names_an_identifier(header: str) -> bool:
    found = terms(header)
    return bool(found & _IDENTIFYING) or (bool(found) and found <= _IDENTIFYING_ALONE and "column" not in found)


def names_a_place(header: str) -> bool:
    found = terms(header)
    return bool(found & PLACES) or (bool(found - _NUMBERING) and found <= _PLACES_ALONE)


def names_bookkeeping(header: str) -> bool:
    found = terms(header)
    return bool(found & _RECORD_KEEPING) or (bool(found) and found <= _RECORD_KEEPING_ALONE)


def names_a_date(header: str) -> bool:
    return bool(terms(header) & {"date", "datum", "fecha"})


def names_remarks(header: str) -> bool:
    return bool(terms(header) & _REMARKS)


def place_kind(header: str) -> str | None:
    """`latitude`, `longitude` or `altitude`, where the header says that and nothing else."""
    found = terms(header) - _ABOUT_A_PLACE
    return next((kind for kind, names in _PLACE_KINDS.items() if found and found <= names), None)


def known_unit(text: str) -> str:
    """A unit of length or mass in its usual spelling, or nothing."""
    return next((unit.replace("μ", "µ") for unit in [*METRES, *GRAMS] if unit_factor(text, unit) == 1), "")


def split_unit(header: str) -> tuple[str, str]:
    """What is measured and its unit, from `Stem_length_dm`, `StemLengthCm` or `Angle (°)`."""
    if found := re.fullmatch(r"(.+?)\s*[(\[]\s*(?:in )?([^()\[\]]+?)\s*[)\]]", header):
        unit = known_unit(found[2]) or (
            found[2] if re.fullmatch(r"[%°]|°C|deg\w*|[µμucm]?m\^?[23²³]", found[2]) else ""
        )
    else:
        # A capital alone, as in `ratio_A_M`, is no unit.
        found = re.fullmatch(r"(.+?)(?:[\s_.]+|(?<=[a-z])(?=[A-Z][a-z]+$))(?![A-Z]$)([^\s_.]+)\.?", header)
        unit = known_unit(found[2]) if found else ""
    return (found[1], unit) if found and unit else (header, "")
