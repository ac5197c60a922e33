import pytest

from reidstream.errors import ReidstreamError
from reidstream.tables import read_table


def read(tmp_path, text, columns=("camera", "time"), **options):
    (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / "table.csv", columns, **options)


@pytest.mark.parametrize(
    "text",
    [
        "camera,time\ndoor,1.5\n#2,20\n",
        "\ufeffCamera;Time\r\ndoor;1,5\r\n#2;20\r\n;\r\n",
        "Monday's export\n\nnote\ttime\tcamera\n\t1.5\tdoor\n\nok\t20\t#2",
        'sep=,\n"camera", "time"\n door , "1,5"\n# lunch\n"camera", "time"\n#2,2e1\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = read(tmp_path, text)
    assert table.texts("camera") == ["door", "#2"]
    assert table.numbers("time").tolist() == [1.5, 20]


@pytest.mark.parametrize(
    "text", ["1,2.5,9\n", "1 2.5 9\n", "1;2,5;9\n", "f,left,z\n1,2.5,9\n", "x,frame\n2.5,1\n"]
)
def test_numbers_need_no_header(tmp_path, text):
    table = read(tmp_path, text, ("frame", "x"), by_position=True)
    assert (table.numbers("frame").tolist(), table.numbers("x").tolist()) == ([1], [2.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera,when\ndoor,1\n", "header with the columns camera,time"),
        ("camera,time\n\ndoor,soon\n", "line 3: 'time' is 'soon'"),
        ("camera,time\ndoor\n", "line 2: 'time' is empty"),
        ("camera;time\ndoor;1,234\n", "line 2: .* decimals or thousands"),
        ("camera,time\ncafé,1".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(ReidstreamError, match=message):
        read(tmp_path, text).numbers("time")
