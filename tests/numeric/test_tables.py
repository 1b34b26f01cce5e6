import numpy as np
import openpyxl
import pandas as pd
import pytest

from numeric import InputError, read_table
from numeric.tables import numeric_column

CLEAN = "y,âge moyen,town\n1,29.5,Orléans\n0,NA,Nîmes\n1,1200.25,Orléans\n"
EXPECTED = {"y": [1, 0, 1], "âge moyen": [29.5, np.nan, 1200.25], "town": ["Orléans", "Nîmes", "Orléans"]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def call(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return call


def assert_expected(frame):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), pd.DataFrame(EXPECTED), check_dtype=False)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        EUROPEAN.replace("1200", "1.200"),
        EUROPEAN.replace(";", "\t"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace(",", " , ").replace("NA", "."),
        CLEAN.replace("NA", "n/a").replace("\n", ",\n\n  \n,,\n"),
        CLEAN.replace("29.5", "２９．５"),
        CLEAN.replace("î", "i\u0302"),
        "Survey, 2020\n\nExported:,5\n" + CLEAN,
        '"A title\non two lines",,\n,,\n' + CLEAN,
        "Outcome,Covariates,\n" + CLEAN,
        CLEAN + "(3 rows)\n",
        CLEAN + "\nSource: INSEE, 2020\nNotes\n\n",
        "Titre;;\n" + EUROPEAN + ";;\nSource : INSEE;;\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert_expected(read(content))


@pytest.mark.parametrize("header", ['"","y","x"', '"y","x"'])
def test_row_names_from_r(read, header):
    assert read(f'{header}\n"1",0,5\n"2",1,6\n').x.tolist() == [5, 6]


def test_a_table_of_words_keeps_its_header_and_its_incomplete_last_row(read):
    frame = read(",arm,dead\nAnn,drug,no\nBob,drug,yes\nCy,high dose,\n")
    assert (frame.columns.tolist(), len(frame)) == (["column 1", "arm", "dead"], 3)
    assert len(read("arm,dead\ndrug,no\nhigh dose,\nSource: the trial's register\n")) == 2


def test_a_note_below_a_long_table_leaves_its_numbers_alone(read):
    assert read("x,y\n" + "1.125,0\n" * 300 + "\nSource: INSEE\n").x.tolist() == [1.125] * 300


def test_a_comma_in_another_column_never_makes_thousands_of_decimals(read, tmp_path):
    assert read("x\ty\n1.125\t1,2\n1.375\tnone\n").x.tolist() == [1.125, 1.375]
    pd.DataFrame({"x": [1.125, 2], "y": ["1,2", "3"]}).to_excel(tmp_path / "book.xlsx", index=False)
    for decimal in (None, ","):
        assert read_table(tmp_path / "book.xlsx", decimal=decimal).x.tolist() == [1.125, 2]


def test_true_and_false_with_gaps_stay_labels(read):
    assert read("x,y\nTRUE,1\n,2\nFALSE,3\n").x.dropna().tolist() == ["True", "False"]


def test_numbers_are_correctly_rounded(read):
    values = np.random.default_rng(0).lognormal(0, 30, 200).tolist()
    assert read("x\n" + "\n".join(map(repr, values))).x.tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nx;y\n1,5;0\n\nabout 2;1\n", "row 6: 'about 2' is not a number"),
        ("x;y\n1,5;0\n2.5;1\n3,5;1\n", "row 3: '2.5' has another decimal mark"),
        ("x;y\n900;0\n1.250;1\n", "row 3: '1.250' could hold a decimal mark or a thousands"),
        ("x;y\n900;0\n1,250;1\n", "row 3: '1,250' could hold a decimal mark or a thousands"),
        ("x\ty\n900\t0\n1.250\t1\n", "row 3: '1.250' could hold a decimal mark or a thousands"),
        ('x,y\n1.125,"1,2"\n1.375,3\n', "row 2: '1.125' could hold a decimal mark or a thousands"),
        ("x,y\n1,0\ndid not want to say,1\n", "row 3: 'did not want to say' is not a number"),
        ("x,y\n1,0\nNA,1\n", "row 3: an empty cell"),
        ("x,X ,x\n1,2,3\n", "2 columns are named 'x'"),
        ("x,y\n1,0\n2,5,1\n3,1\n", "row 3: '1' lies beyond"),
        ("x,y\n" + "1,0\n" * 300 + "2,5,1\n", "line 302"),
        ('x,y\n1,0\n"2,1\n', "EOF inside string"),
        ("1,2\n3,4\n", "names the columns"),
        ("x,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_doubtful_file_is_an_error_that_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        numeric_column(read(content), "x", allow_missing=False)


def test_options_settle_what_the_file_leaves_open(read):
    assert read("x;y\n900;0\n1.250;1\n", decimal=",").x.tolist() == [900, 1250]
    assert read("x;y\n900;0\n1.250;1\n", decimal=".").x.tolist() == [900, 1.25]
    assert read("город,y\nТверь,1\n".encode("cp1251"), encoding="cp1251")["город"].tolist() == ["Тверь"]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    for row in [
        ["Title"],
        [],
        list(EXPECTED),
        [1, 29.5, "Orléans "],
        [0, None, "Nîmes"],
        [1, "1200.25", "Orléans"],
    ]:
        sheet.append([None, *row])
    book.save(tmp_path / "book.XLSX")
    frame = read_table(tmp_path / "book.XLSX")
    assert_expected(frame)
    assert frame.index.tolist() == [4, 5, 6]
    with pytest.raises(InputError, match="no sheet named 'other'"):
        read_table(tmp_path / "book.XLSX", sheet="other")


def test_stata_labels_make_categories_only_where_every_value_has_one(tmp_path):
    labels = {"sex": {1: "male", 2: "female"}, "age": {89: "89 or older"}, "job": {1: "other", 2: "other"}}
    frame = pd.DataFrame({"sex": [2, 1, np.nan], "age": [30, 89, 41], "job": [1, 2, 1]})
    frame.to_stata(tmp_path / "survey.dta", value_labels=labels, write_index=False)
    found = read_table(tmp_path / "survey.dta")
    assert found.sex.cat.categories.tolist() == ["male", "female"]
    assert found.sex.cat.codes.tolist() == [1, 0, -1]
    assert (found.age.tolist(), found.job.tolist()) == ([30, 89, 41], [1, 2, 1])


@pytest.mark.parametrize("name", ["a.xlsx", "a.dta", "a.sav", "a.csv"])
def test_a_damaged_or_foreign_file_is_refused(read, name):
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read(bytes(range(256)), name)
