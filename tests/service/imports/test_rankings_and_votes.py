"""The layouts in which surveys, elections and arenas keep their answers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from mallows_service.errors import InvalidError, TooLargeError
from tests.helpers.sample_files import json_lines, read, read_with_report, workbook

ORDERS = [["Oak", "Elm", "Ash"], ["Ash", "Oak", "Elm"]]
PREFLIB = """\
# FILE NAME: trees.toi
# DATA TYPE: toi
# NUMBER VOTERS: 3
# ALTERNATIVE NAME 1: Ash
# ALTERNATIVE NAME 2: Elm: English
# ALTERNATIVE NAME 3: Oak
2: 3, {1, 2}
1: 1
"""
QUALTRICS = """\
EndDate,Finished,ResponseId,Q1,Q2_1,Q2_2,Q2_3
End Date,Finished,Response ID,Age,Trees - best first - Ash,Trees - best first - Elm,\
Trees - best first - Oak
"{""ImportId"":""endDate"",""timeZone"":""America/Denver""}",{},{},{},{},{},{}
2024-01-25 03:30:00,True,ann,37,3,2,1
2024-01-25 03:30:00,False,cy,41,,,
2024-01-25 03:30:00,True,bob,52,1,3,2
"""
TWO_GRIDS = (
    "Timestamp,Username,Trees [Ash],Trees [Elm],Trees [Oak],Birds [Jay],Birds [Owl]\n"
    "2024-01-25,ann,3,2,1,1,2\n2024-01-25,bob,1,3,2,2,1\n"
)
MICROSOFT = [
    ["ID", "Start time", "Completion time", "Email", "Name", "Pets", "Stars", "Age", "Trees"],
    [1, "1/25/24 9:00", "1/25/24 9:01", "ann", "Ann", "Cat;Dog;", 4, 37, "Oak;Elm;Ash;"],
    [2, "1/25/24 9:00", "1/25/24 9:01", "bob", "Bob", "Cat;", 5, 52, "Ash;Oak;Elm;"],
]
SHAPES = {
    "ranks": "user,Ash,Elm,Oak,Comment\nann,3,2,1,fine\nbob,1,3,2,too long\n",
    "choices": "user,Choice 2,Choice 1,Choice 3\nann,Elm,Oak,Ash\nbob,Oak,Ash,Elm\n",
    "choices in words": "name,First,Second,Third,Fourth\nann,Oak,Elm,Ash,\nbob,Ash,Oak,Elm,NA\n",
    "choices by number": "voter,1,2,3\nann,Oak,Elm,Ash\nbob,Ash,Oak,Elm\n",
    "a list": "user,ranking\nann,Oak;Elm;Ash\nbob,Ash;Oak;Elm\n",
    "a list with commas": 'user,order\nann,"Oak, Elm, Ash"\nbob,"Ash, Oak, Elm"\n',
    "a list with arrows": "user,items\nann,Oak > Elm > Ash\nbob,Ash > Oak > Elm\n",
    "Google's grid of items": (
        "Timestamp,Email Address,Age,Trees [Ash],Trees [Elm],Trees [Oak]\n"
        "2024-01-25,ann,37,3rd choice,2nd choice,1st choice\n"
        "2024-01-25,bob,52,1st choice,3rd choice,2nd choice\n"
    ),
    "Google's grid of choices": (
        "Timestamp,Username,Trees? [1st],Trees? [2nd],Trees? [3rd],Why?\n"
        '2024-01-25,ann,Oak,Elm,Ash,"tall, old"\n2024-01-25,bob,Ash,Oak,Elm,\n'
    ),
    "Microsoft Forms": workbook(Sheet1=MICROSOFT),
    "Qualtrics": QUALTRICS,
    "Qualtrics, two header rows": QUALTRICS.replace(QUALTRICS.splitlines(True)[2], ""),
}


def rankings(content, **options):
    return [(row["user"], row["items"]) for row in read(content, **options)]


@pytest.mark.parametrize("kind", [None, "rankings"])
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_of_one_survey(shape, kind):
    assert rankings(SHAPES[shape], kind=kind) == list(zip(["ann", "bob"], ORDERS, strict=True))


def test_qualtrics_states_its_zone_and_keeps_unanswered_rows():
    rows, report = read_with_report(QUALTRICS)
    assert rows[0]["timestamp"] == 1706178600
    assert "Rows with no answer, left out: 1." in report.notes


@pytest.mark.parametrize("columns", ["Trees*", "trees [ash],Trees [Elm],Trees [Oak]"])
def test_an_option_chooses_the_question(columns):
    assert [items for _, items in rankings(TWO_GRIDS, item_columns=columns)] == ORDERS


def test_choices_that_are_numbers_are_items():
    assert rankings("user,1st,2nd,3rd\nann,2,,1\n") == [("ann", ["2", None, "1"])]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(0, 3), min_size=5, max_size=5).filter(any),
    st.sampled_from(["min", "dense", "average"]),
    st.sampled_from(["", "0", "NA"]),
)
def test_every_way_to_number_ties_gives_the_same_tiers(levels, method, unranked):
    ranks = iter(rankdata([level for level in levels if level], method))
    cells = [str(next(ranks)) if level else unranked for level in levels]
    [(_, read_back)] = rankings(f"user,p,q,r,s,t\nann,{','.join(cells)}\n", kind="rankings")
    tiers = [[i for i, own in zip("pqrst", levels, strict=True) if own == n] for n in (1, 2, 3)]
    assert [list(tier) for tier in read_back] == [tier for tier in tiers if tier]


@pytest.mark.parametrize(
    "content",
    [
        "user,items\nann,Oak > Ash = Elm\n",
        json_lines({"user": "ann", "items": ["Oak", ["Ash", "Elm"]]}),
    ],
)
def test_ties_in_a_list(content):
    assert rankings(content) == [("ann", ["Oak", ["Ash", "Elm"]])]


def test_a_list_that_ends_in_a_semicolon_may_hold_other_marks():
    assert rankings('user,ranking\nann,"> 5 km;Near, by foot;"\n')[0][1] == [
        "> 5 km",
        "Near, by foot",
    ]


def test_unranked_rows_of_a_long_table_are_left_out():
    rows = read("user,item,rank\nann,Oak,1\nann,Elm,0\nann,Ash,0\nbob,Ash,\n")
    assert rows == [{"user": "ann", "item": "Oak", "rank": 1, "top": True}]


def test_preflib():
    tied = ["Oak", ["Ash", "Elm: English"]]
    assert rankings(PREFLIB) == [("1", tied), ("2", tied), ("3", ["Ash"])]
    assert {row["top"] for row in read(PREFLIB)} == {True}
    assert {row["top"] for row in read(PREFLIB, order_only=True)} == {False}


def test_a_preflib_count_cannot_fill_the_disk():
    with pytest.raises(TooLargeError):
        read(PREFLIB + "999999999: 1\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,7\n", "line 2: under 'c', the rank 7 is past .* `item_columns`"),
        ("a,b,c\n1,2,-99\n", "line 2: .* `missing=-99`"),
        ("a,b,c\n1,2.5,3\n", "line 2: under 'b', the rank 2.5 is not a whole number"),
        ("a,b,c\n0,1,2\n2,0,1\n", "count from 0"),
        ("user,item,rank\nx,a,0\nx,b,1\ny,b,0\ny,a,1\n", "count from 0"),
        ("user\nx\n", "holds ranks, choices or a list"),
        ("a,b,a\n1,2,3\n", "two columns are named 'a'"),
        ("1,2,3\n2,1,3\n", "line 1: .* `header=true`"),
        ("wer,a,b\nx,1,2\ny,2,1\n", "`columns=user=1`"),
        (TWO_GRIDS, r"several questions .* 'Birds \[Jay\]'; .* `item_columns`"),
        (PREFLIB.removesuffix("1: 1\n"), "has 2 voters, but says 3"),
        (PREFLIB + "1: 4\n", "line 9: no alternative has the number 4"),
        (PREFLIB + "1: {1,2\n", "line 9: .* is not a count and an order"),
        (PREFLIB.replace("Oak", "Ash"), "the same name"),
        (PREFLIB.replace("toi", "wmd"), "only those of orders"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(InvalidError, match=message):
        read(content, kind="rankings")


@pytest.mark.parametrize(
    "content",
    [
        "model_a,model_b,winner\nx,y,model_a\nx,y,model_a\nx,y,model_b\nx,y,tie (bothbad)\n",
        "left,right,winner\nx,y,left\ny,x,right\nx,y,B\nx,y,Draw\n",
        "player1,player2,result\nx,y,x\ny,x,x\nx,y,y\nx,y,tie\n",
        "user,winner,loser,tie\n,x,y,\n,x,y,false\n,y,x,0\n,x,y,true\n",
    ],
)
def test_votes_keep_their_ties_and_repeats_and_need_no_voter(content):
    votes = [(row["user"], row["winner"], row["loser"], row["tie"]) for row in read(content)]
    assert votes == [*[("", "x", "y", False)] * 2, ("", "y", "x", False), ("", "x", "y", True)]


def test_the_judges_can_be_left_out():
    file = "judge,model_a,model_b,winner\n7,x,y,model_b\n"
    assert [read(file, columns=columns)[0]["user"] for columns in (None, "user=")] == ["7", ""]


def test_an_unknown_outcome_is_a_bad_row():
    with pytest.raises(InvalidError, match="line 2: the winner 'z' is neither a side"):
        read("model_a,model_b,winner\nx,y,z\n")
