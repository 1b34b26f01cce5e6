from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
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
        "# Wave 2, adults, cleaned\n# by hand\n" + CLEAN,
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
        CLEAN.replace(",", " ").replace("âge moyen", '"âge moyen"'),
        "A title\n" + CLEAN.replace(",", "   ").replace("\n", " \n  ").replace("âge moyen", '"âge moyen"'),
        EUROPEAN.replace(";", " ").replace("âge moyen", '"âge moyen"') + "Source: INSEE, 2020, table 3\n",
        "Titre;;\n" + EUROPEAN + ";;\nSource : INSEE;;\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert_expected(read(content))


@pytest.mark.parametrize("header", ['"","y","x"', '"y","x"'])
def test_row_names_from_r(read, header):
    assert read(f'{header}\n"1",0,5\n"2",1,6\n').x.tolist() == [5, 6]


def test_write_table_from_r(read):
    frame = read('"y" "note"\n"1" 0 "a, b"\n"2" 1 "say \\"no\\" twice"\n"3" NA "c, d"\n')
    assert frame.note.tolist() == ["a, b", 'say "no" twice', "c, d"]
    assert frame.y.tolist()[:2] == [0, 1]


def test_options_settle_rows_that_do_not_fit_the_header(read):
    assert read("y x\n1 0 5\n2 1 6\n", row_names=True).x.tolist() == [5, 6]
    assert read("y,x,z\n1,0,5\n2,1\n", short_rows=True).z.isna().tolist() == [False, True]


def test_sound_quotes_lose_no_row(read):
    frame = read('x,note\n1,"two\nlines, really"\n2,5" tall\n3,"ok" said\n4,"last\nof all"\n')
    assert frame.x.tolist() == [1, 2, 3, 4]
    assert frame.note.tolist() == ["two lines, really", '5" tall', "ok said", "last of all"]


@pytest.mark.parametrize("separator", ",;\t| ")
def test_stray_quotes_and_fields_never_pass_unseen(read, separator):
    random, sound = np.random.default_rng(0), 0
    for _ in range(60):
        numbers, note = random.integers(10, size=(random.choice([3, 12]), 3)), random.integers(4)
        rows = [[*row[:note], "fine", *row[note:]] for row in numbers.astype(str).tolist()]
        for at in random.integers(len(rows), size=2):
            rows[at][note] = random.choice(['"', '"see', '5"', '"ok"x', '"a""b"', f"a{separator}b"])
        if random.random() < 0.2:
            rows[random.integers(len(rows))].pop(random.integers(4))
        with suppress(InputError):
            found = read("\n".join(map(separator.join, ["abcd", *rows])))
            assert found.drop(columns="abcd"[note]).to_numpy().tolist() == numbers.tolist()
            sound += 1
    assert sound >= 5


def test_short_utf_8_is_not_taken_for_another_encoding(read):
    assert read("age,bmi\nyoung,24.1\n≥65,27.5\n").age.tolist() == ["young", "≥65"]


@pytest.mark.parametrize("corner", ["", "land"])
def test_a_header_of_years_with_a_gap(read, corner):
    frame = read(f"Title,,,\n\n{corner},2001,,2002\nA,1.5,b,2\nB,2.5,,3\nC,3.5,b,4\n")
    assert frame["2002"].tolist() == [2, 3, 4]


def test_a_label_called_total_that_sums_nothing_is_data(read):
    assert len(read("hip,n\npartial,2\nnone,3\ntotal,4\n")) == 3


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
        ("x,y\n1,0\n2,5,1\n3,1\n", "row 3 has 3 fields, and the header has 2"),
        ("x,y\n" + "1,0\n" * 300 + "2,5,1\n", "row 302 has 3 fields"),
        ('x,y\n1,0\n"2,1\n', "quote .* in row 3"),
        ("y,x\n1,0,5\n2,1,6\n", "row 2 has 3 fields.*--row-names"),
        ('"y","x"\n"1","1","5"\n"2","2","5"\n', "row 2 has 3 fields"),
        ("x,y,z\n1,0,2\n2,5,1,\n3,1,2\n", "row 3 has 4 fields"),
        ("x,y,z\n1,0\n2,5\n", "row 2 has 2 of the header's 3.*--short-rows"),
        ("x,y,z\n" + "1,0,2\n" * 300 + "2,5\n1,0,2\n", "row 302 has 2 of"),
        ("x,y,z\n" + "1,0,2\n" * 300 + "2,5\n1,0,2,3\n", "row 302 has 2 of"),
        ("x y z\n1 0 2\n2   5\n3 1 2\n", "row 3 has 2 of"),
        ('x,y,z\n1,"a,b"\n2,c,3\n3,d,3\n', "row 2 has 2 of"),
        ('x,note\n1,a\n2,"\n3,"\n4,b\n', "quote .* in row 3"),
        ('note,x\na,1\n",2\nb,3\n",4\nc,5\n', "quote .* in row 3"),
        ("x\tnote\n" + "1\ta\n" * 300 + '2\t"see\n3\tb\n4\t"ok" said\n', "quote .* in row 302"),
        pytest.param('x,note\n0,a\n1,"see\n' + "2,b\n" * 50_000, "quote .* in row 3", id="long quote"),
        ("x\ty\tz\n0\tbad\t1\n8\tbad\t0\nok\t9\n", "row 4 has 2 of"),
        ("x y z\n0 bad 1\n8 bad 0\nok 9\n", "row 4 has 2 of"),
        ('w x y z\nfine 0 8 0\n"see 3 6 0\n"see 3 7 7\n', "quote .* in row 3"),
        ("x\n1,5\n2,5\n", "row 2 has 2 fields"),
        ("group,x\na,2\nb,3\nTotal,5\n", "row 4 is a total"),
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
    book.active["A1"], book.active["A2"] = "About", "Exported today"
    book.save(tmp_path / "book.XLSX")
    with pytest.raises(InputError, match=r"another sheet \('Data'\), pass --sheet"):
        numeric_column(read_table(tmp_path / "book.XLSX"), "y")
    with pytest.raises(InputError, match="no sheet named 'other'"):
        read_table(tmp_path / "book.XLSX", sheet="other")


def test_a_far_cell_is_ignored_if_blank_and_refused_if_not(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [1, 2], [3, None]]:
        book.active.append(row)
    book.active["XFD20000"] = " "
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").x.tolist() == [1, 3]
    book.active["XFD20000"] = 7
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="row 20,000 and column XFD"):
        read_table(tmp_path / "book.xlsx")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_labelled_code_is_never_a_number_unless_declared(tmp_path, suffix):
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}, "job": {1: "other", 2: "other"}}
    frame = pd.DataFrame({"sex": [2, 1, np.nan], "age": [30, 99, 41], "job": [1, 2, 1], "kids": [0, 2, 1]})
    path = tmp_path / f"survey.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(
        frame, path, variable_value_labels=labels | {"kids": {9: "refused"}}
    )
    found = read_table(path)
    assert found.sex.cat.categories.tolist() == ["male", "female"]
    assert found.sex.cat.codes.tolist() == [1, 0, -1]
    assert (found.job.tolist(), found.kids.tolist()) == (["other (1)", "other (2)", "other (1)"], [0, 2, 1])
    with pytest.raises(InputError, match=r"row 2: 'refused' is the label of the code 99.*--missing years=99"):
        numeric_column(found.rename(columns={"age": "years"}), "years")
    assert read_table(path, numeric="age").age.tolist() == [30, 99, 41]
    for missing in 99, "Refused", {"AGE": [98, 99]}, ["job=7,age=98,99"]:
        np.testing.assert_array_equal(read_table(path, missing=missing).age, [30, np.nan, 41])


def test_what_a_file_declares_missing_is_missing(tmp_path):
    frame = pd.DataFrame({"x": [1, 97, 99, -1], "text": ["1", "2", "9", "8"]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        missing_ranges={"x": [{"lo": 97, "hi": 99}, -1], "text": ["8"]},
        variable_value_labels={"x": {99: "refused"}, "text": {"9": "refused"}},
    )
    found = read_table(tmp_path / "a.sav")
    np.testing.assert_array_equal(found.x, [1, np.nan, np.nan, np.nan])
    assert found.text.dropna().tolist() == [1, 2, "refused"]
    pyreadstat.write_dta(
        pd.DataFrame({"x": [1.0, "a", 2.0]}),
        tmp_path / "a.dta",
        missing_user_values={"x": ["a"]},
        variable_value_labels={"x": {"a": "refused"}},
    )
    np.testing.assert_array_equal(read_table(tmp_path / "a.dta").x, [1, np.nan, 2])


@pytest.mark.parametrize(
    ("suffix", "writer", "style"), [("dta", "dta", "%ty"), ("dta", "dta", "%td"), ("xpt", "xport", "DATE9.")]
)
def test_a_date_format_leaves_the_number_alone(tmp_path, suffix, writer, style):
    path = tmp_path / f"a.{suffix}"
    frame = pd.DataFrame({"t": [2001.0, 2002.0]})
    getattr(pyreadstat, f"write_{writer}")(frame, path, variable_format={"t": style})
    assert read_table(path).t.tolist() == [2001, 2002]


def test_a_stata_file_with_a_line_break_after_its_end(read, tmp_path):
    pd.DataFrame({"x": np.float32([1.5, 99.9])}).to_stata(tmp_path / "a.dta", version=118, write_index=False)
    found = read((tmp_path / "a.dta").read_bytes() + b"\n", "b.dta", missing=99.9)
    np.testing.assert_array_equal(found.x, [1.5, np.nan])
    with pytest.raises(InputError, match="cut short"):
        read((tmp_path / "a.dta").read_bytes()[:-20], "b.dta")


def test_a_word_for_missing_leaves_the_numbers_of_its_column(read):
    for content, options in (
        ("x,y\n1.250,0\nrefused,1\n", {}),
        ("x;y\n1,250;0\nrefused;1\n", {"decimal": ","}),
    ):
        found = read(content, missing="refused", **options)
        np.testing.assert_array_equal(numeric_column(found, "x"), [1.25, np.nan])


@pytest.mark.parametrize("name", ["a.xlsx", "a.dta", "a.sav", "a.sas7bdat", "a.rds", "a.csv"])
def test_a_damaged_or_foreign_file_is_refused(read, name):
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read(bytes(range(256)), name)


def test_a_header_may_begin_as_a_comment_does(read):
    assert read("# id,age\n1,30\n2,40\n").age.tolist() == [30, 40]


@pytest.mark.parametrize("content", [b"", "".encode("utf-8-sig"), "".encode("utf-16")])
def test_an_empty_file_gets_one_message(read, caplog, content):
    with pytest.raises(InputError, match="it is empty"):
        read(content)
    assert not caplog.records
