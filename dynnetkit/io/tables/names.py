"""What people and pipelines call the columns that are not samples."""

import re
import unicodedata
from collections.abc import Container, Hashable
from itertools import chain, count

from dynnetkit.io.times import UNIT


def words(pattern: str) -> re.Pattern[str]:
    """Matches names whatever their case; a space stands for any or no divider between words."""
    return re.compile(pattern.replace(" ", r"[\W_]*"), re.IGNORECASE)


def _anywhere(pattern: str) -> str:
    """The words, alone or in a longer name such as "KO_vs_WT.padj"."""
    return rf"(.*[\W_])?({pattern})([\W_].*)?"


_ID = words(
    r"(gene|probe|feature|transcript|protein|ensembl|entrez|sample) (set)? "
    r"(id|name|symbol|identifier)?s?|id|name|symbol|identifier|id_ref|orf|.*[\s_.]id|"
)
TIME = words(rf"(time (point)?|hour|day|minute|week)s?( (in )?({UNIT})\W?)?")
GENE = words(r"(gene|probe|feature|protein|transcript)s? (id|name)?|(gene )?symbol")
SYMBOL = words(
    r"(pr |external |hgnc |mgi |approved |official )?(gene )?symbols?|common"
    r"|(external )?gene (short )?names?|feature name"
)
SAMPLE = words(r"(sample|subject|patient|donor|mouse|animal|individual)s?( (id|name|no|barcode))?")
# What describes a sample. Genes have classes, groups and labels too, but no sex or treatment.
TRAIT = words(r"condition|treatment|sex|gender|batch|diagnosis|genotype")
MEASURED_TRAIT = words(r"age|bmi|(body )?weight|height")
DESIGN = words(
    r"(replicate|rep|subject|patient|donor|mouse|animal|individual|series|batch|group|condition"
    r"|treatment|sample|sex|dose|stage|class|label|phenotype)( (id|no|number))?"
)
# Titles that R, pandas and people give to the numbers of the rows, or to nameless ids.
NUMBERING = words(r"|x( \d)?|v1|unnamed \d+|\.\.\.\d|index|row( (no|number|names?))?|no\.?|nr|#")
# Annotations only if they hold whole numbers: samples may be called "start" and "end".
POSITION = words(
    r"(gene |tx |transcript |exon |effective )?(chr|chrom|chromosome|start|end|stop|strand|width"
    r"|tss|pos|position|locus|entrez|ncbi|hgnc|omim|locus link|essential|essentiality)"
    r"( (gene|position|name|id|bp))*|.*([\W_]id|(?-i:[a-z]I[Dd]))|(gene )?id"
)
DESCRIPTOR = words(
    r"(gene |transcript |exon(ic)? |cds |eff(ective)? |sequence |protein )?(length|len)( k?bp? )?"
    r"|(gene |percent )?gc( (content|percent))?|description|cyto (band|genetic.*)|score"
    r"|(number of |unique |razor unique )*(peptides|psms|spectra)|(sequence )?coverage "
    r"|mol(ecular)? weight( kda )?|mw kda |(med |row |average )?(m/?z|rt min |retention time )"
    r"|(med|row|average) rt|ppm( (diff|error))?|(parent|exact|monoisotopic) mass|charge"
)
TEST = words(_anywhere(r"(adj(usted)? )?[pq] val(ue)?s?|p adj(ust(ed)?)?|fdr"))
# Computed from the samples. They are data only in a table that has nothing else.
STATISTIC = words(
    f"{TEST.pattern}|"
    + _anywhere(
        r"base mean[ab]?|ave expr|lfc( se)?|log 2? (fc|fold change)|fold change|conf (lo|hi)"
    )
    + r"|(.*[\W_])?(row )?(mean|average|avg|median|st d? dev|variance|sum)s?([\W_]\D*)?"
)
# Statistics only beside those above: samples may be called "B", "SD" or "Max".
LESSER_STATISTIC = words(
    r"(?-i:[tzBF])|p|lr|stat(istic)?|log cpm|rank|min|max|(.*[\W_])?(sd|sem?|std|var|cv|fc)"
    r"|(sd|sem?|std|var|cv|fc|stat)[\W_]\D*"
)
TOTAL = words(r"(grand |row )?totals?( (counts?|reads))?")


def plain(name: str) -> str:
    """A title without letter case or dividers.

    >>> plain("Num_Reads") == plain("NumReads")
    True
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def names_ids(name: str) -> bool:
    """Whether a column of this name, such as "", "Gene" or "probe_id", holds identifiers."""
    return bool(_ID.fullmatch(name))


def unused_name(name: str, taken: Container[Hashable]) -> str:
    """``name``, or else the first of name_2, name_3... that is not ``taken``."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)
