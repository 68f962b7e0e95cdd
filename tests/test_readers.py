"""Numbers, headers, workbooks, arrays, matrices and joins, beyond the plain cases of test_files.py."""

import gzip
import io
import lzma

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from idseval import InputError, counts, evaluate


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def xlsx(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for at, row in enumerate(rows):
                page.write_row(at, 0, row)
    return buffer.getvalue()


def cells(report):
    [detector] = report.result.detectors.values()
    return [detector.counts.tp, detector.counts.fp, detector.counts.fn, detector.counts.tn]


@pytest.mark.parametrize(
    ("spellings", "numbers"),
    [
        (["1,234.5", "1,000", "2"], [1234.5, 1000, 2]),
        (["1,234,567", "1,000", "2"], [1234567, 1000, 2]),
        (["1.234,5", "1,500", "2,5e1"], [1234.5, 1.5, 25]),
        (["0,125", "1,500", "2"], [0.125, 1.5, 2]),
        (["1 234", "1\u202f000\u00a0000", "1'000.5"], [1234, 1e6, 1000.5]),
        ([" 7 ", "'8'", "5e\u22121"], [7, 8, 0.5]),
    ],
)
def test_numbers_are_read_by_the_cells_that_leave_no_doubt(spellings, numbers):
    table = {"y_true": [1, 0, 1], "y_pred": [1, 1, 0], "w": spellings}
    assert cells(evaluate(table, weight="w", resamples=100)) == [*numbers, 0]


ROWS = [(1, 1), (1, 1), (0, 1), (1, 0), (1, 1), (0, 0), (0, 0)]
NAMED, NUMBERED = {"truth": "a", "pred": "b"}, {"truth": "1", "pred": "2"}
ARFF, ZEEK = "@relation r\n@attribute a real\n@attribute b real\n", "#separator \\x2c\n#unset_field,nil\n"


def lines(form="{},{}"):
    return "".join(form.format(*row) + "\n" for row in ROWS)


TABLES = {
    "xz": (lzma.compress(f"a,b\n{lines()}".encode()), NAMED),
    "no header": (lines(), NUMBERED),
    "no header under a title": (f"Run 3\n{lines('{};{};x')}", NUMBERED),
    "two rows of headings": (f"given,model\na,b\n{lines()}", NAMED),
    "a header again": (f"a,b\n{lines()}a,b\n", NAMED),
    "ids like comments": ("id,a,b\n" + lines("#1,{},{}") + "#x,1,1\n", NAMED),
    "blanks under a title": ("Run\na b c\n" + lines("{} {} 5"), NAMED),
    "a footer": (f"a|b\n---+---\n{lines('{}|{}')}(7 rows)\n", NAMED),
    "numbered headings": (f"0,1,2,3,4\n{lines('{},{},7,7,7')}", {"truth": "0", "pred": "1"}),
    "a name twice": (f"a,a\n{lines()}", {"truth": "a (1)", "pred": "a (2)"}),
    "the sheet with the columns": (xlsx(notes=[["run", 3]], blank=[], flows=[["a", "b"], *ROWS]), NAMED),
    "the sheet with a truth": (xlsx(notes=[["run", 3]], flows=[["y_true", "y_pred"], *ROWS]), {}),
    "a plain array": (gzip.compress(npy(np.array(ROWS, ">i4"))), NUMBERED),
    "arff with quotes": (f'{ARFF}@attribute "c d" string\n@DATA\n% x\n' + lines('{},{},"x,y"'), NAMED),
    "zeek with commas": (f"{ZEEK}#fields,a,b\n{lines()}", NAMED),
    "zeek with labels after blanks": ("#separator \\x09\n#fields\tts   a   b\n" + lines("1\t{}   {}"), NAMED),
    "json with a late key": ('{"a":1,"b":1}\n' + lines('{{"b":{1},"a":{0},"c":NaN}}').partition("\n")[2], NAMED),
}


@pytest.mark.parametrize(("content", "options"), TABLES.values(), ids=TABLES)
def test_the_table_is_found_in_the_file(write, content, options):
    assert cells(evaluate(write(content), resamples=100, **options)) == [3, 1, 1, 2]


def test_a_folder_stands_for_its_parquet_files(tmp_path):
    with pytest.raises(InputError, match=r"is a folder\. Name its files, for example"):
        evaluate(tmp_path)
    with pytest.raises(InputError, match=r"no such file\. Check the path"):
        evaluate(tmp_path / "*.csv")
    for at, rows in enumerate((ROWS[:3], ROWS[3:])):
        pl.DataFrame(rows, ["a", "b"], orient="row").write_parquet(tmp_path / f"day={at}/part.parquet", mkdir=True)
    assert cells(evaluate(tmp_path, resamples=100, **NAMED)) == [3, 1, 1, 2]


REFUSED = {
    "has several sheets that could hold the table: 'p', 'q'. Save the one": xlsx(p=[["a"]], q=[["b"]], r=[["c"]]),
    "data.csv is empty.": xlsx(blank=[]),
    "data.csv, row 3, column 'b': the value is missing": xlsx(flows=[["a", "b"], [1, 1], [0]]),
    "holds pickled objects, which are unsafe to load. Save it with astype(str).": npy(np.array([1, "a"], object)),
    "has shape (1, 1, 1), but a table has one or two dimensions.": npy(np.zeros((1, 1, 1))),
    "data.csv is truncated or damaged (": npy(np.array(ROWS))[:-9],
    "starts like an ARFF file but has no @data line.": ARFF,
    "is a sparse ARFF file. Save it in the dense form, or as CSV.": f"{ARFF}@data\n{{0 1}}\n",
    "line 6, column 'b': the value is missing": f"{ARFF}@data\n1,1\n0,?\n",
    "starts like a Zeek log but has no #fields line.": f"{ZEEK}1,1\n",
    "line 5, column 'b': the value is missing": f"{ZEEK}#fields,a,b\n1,1\n0,nil\n",
    "line 3, column 'b': the value is missing": '{"a":1,"b":1}\n\n{"a":0}\n',
    """line 1 is not a whole JSON object: '[{"a":1}]'. Give JSON Lines, one object a line""": '[{"a":1}]',
    "line 2 has 3 fields, but the table has 2: 'x,1,1'. Quote any value that holds ','": "a,b\nx,1,1\ny,0,0\nz,0,0\n",
    "data.csv is empty: it has no rows.": "# a remark\n-----\n",
    "has no column 'a'. It has no header, so its columns go by number, 1 to 2.": lines(),
    "has no column 'a'. It has 'x', 'y'.": f"x,y\n{lines()}",
    "line 9 has 1 field, but the table has 2: '1'. Complete or remove the line.": f"a,b\n{lines()}1\n",
    "line 3, column 'w': '1.234' could have a decimal mark or a thousands": "a;b;w\n1;1;0,5\n0;0;1.234\n",
    "line 3, column 'w': '1,234.5' could have a decimal mark or a thousands": "a;b;w\n1;1;0,5\n0;0;1,234.5\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_cannot_be_read_is_told_why(write, message):
    with pytest.raises(InputError) as error:
        evaluate(write(REFUSED[message]), weight="w" if "'w'" in message else None, **NAMED)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "matrix",
    [
        'x;Pred: normal;predicted_attack;Support\nactual normal;"1,900";2;9\nTrue attack;1;7;8\nAll;9;9;9\n',
        "y_pred,attack,normal\nnormal,1,1900\nattack,7,2\n",
        ",normal,attack\npredicted normal,1900,1\npredicted attack,2,7\n",
        "predator,normal,attack,\nnormal,1900,2,\nattack,1,7,\n",
        xlsx(matrix=[["", "normal", "attack"], ["normal", 1900, 2], ["attack", 1, 7]]),
    ],
    ids=range(5),
)
def test_a_matrix_is_turned_and_trimmed_as_its_labels_say(write, matrix):
    assert cells(counts(write(matrix), resamples=100)) == [7, 2, 1, 1900]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("x,normal,dos\nnormal,0,2\ndos,-1,7\n", "row 'dos', column 'normal': '-1' is not a number of 0 or more."),
        ("x,normal,dos\nnormal,9,inf\ndos,1,7\n", "row 'normal', column 'dos': 'inf' is not a number of 0 or more."),
        ("x;normal;dos\nnormal;0,5;1.234\ndos;1;7\n", "row 'normal', column 'dos': '1.234' could have a decimal mark"),
        ("Predicted,normal,dos\nnormal,9,2\ndos,1,7\n", "the corner 'Predicted' could head the rows or the columns."),
        ("x,Total\nnormal,9\ndos,8\n", "data.csv is not a labelled matrix. Its first row names the predicted classes"),
    ],
)
def test_a_matrix_that_would_be_a_guess_is_refused(write, matrix, message):
    with pytest.raises(InputError, match=message):
        counts(write(matrix))


@pytest.mark.parametrize("heading", ["", "attack,category\n", "name,Attack Type\n"])
def test_a_map_of_classes_may_have_a_heading(write, heading):
    table = {"y_true": ["smurf", "pod", "nmap", "normal"], "y_pred": [1, 0, 1, 0]}
    report = evaluate(table, classes=write(f"{heading}smurf,dos\npod, dos\nnmap,probe\n"), resamples=100)
    assert {name: it.flows for name, it in report.result.detectors["y_pred"].by_attack.items()} == {
        "dos": 2,
        "probe": 1,
    }


@pytest.mark.parametrize("content", ["smurf\npod\n", "smurf,dos,1\npod,dos,2\n", "smurf,dos\npod,\nback,dos\n"])
def test_a_map_of_classes_needs_two_cells_a_line(write, content):
    with pytest.raises(
        InputError, match=r"not a map of classes\. Each line holds an attack and its class: neptune,dos"
    ):
        evaluate({"y_true": ["smurf"], "y_pred": [1]}, classes=write(content))


@pytest.mark.parametrize("extra", ["", "7,1\n"])
def test_ids_that_the_truth_lacks_are_noted_and_leading_zeros_count(write, extra):
    truth, flags = write("id,label\n07,1\n08,0\n09,unknown\n"), write(f"id,flag\n08,0\n{extra}07,0\n", "flags.csv")
    report = evaluate(truth, pred=flags, id="id", missing="drop" if extra else "error", resamples=100)
    notes = [finding.message for finding in report.result.findings if finding.code in ("extra_ids", "unflagged")]
    assert notes == [f"{flags} has 1 id (such as '7') that {truth} lacks. They were passed over."] * bool(extra)
    assert cells(report) == [0, 0, 1, 1]
