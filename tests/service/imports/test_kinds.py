"""The kind follows the columns, and a file is never stored as a kind that they contradict."""

import pytest

from mallows_service.errors import InvalidError
from tests.helpers.public_data import public_file
from tests.helpers.sample_files import archive, json_lines, read, read_with_report

HEADED = {
    "ratings": "userId,movieId,rating,title\n1,10,5,Fine\n",
    "items": "movieId,title\n10,Heat\n",
    "comparisons": "user,winner,loser\nann,tea,cola\n",
    "rankings": "user,item,rank\nann,tea,1\n",
    "events": "customer,sku,date\nann,tea,2024-01-25\n",
}
TIME = 1706178600


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        *HEADED.items(),
        ("events", "user,item,event,value\nann,tea,buy,3\n"),
        ("items", "id,name,price,stock\n1,Tea,2,3\n2,Cola,1,9\n"),
        ("items", "id,genres\n1,Crime|Drama\n2,Drama|Crime\n"),
        ("items", "9::Heat::Crime\n"),
        ("ratings", "ann,tea,5\n"),
        ("ratings", "user,31,1029\nann,4,5\n"),
        ("rankings", "tea,cola,milk\n1,3,2\n2,1,3\n"),
        ("rankings", "1st choice,2nd choice\ntea,cola\n"),
        ("rankings", ",Hot,,\nuser,tea,cocoa,milk\nann,1,3,2\nbob,2,1,3\n"),
    ],
)
def test_the_columns_settle_the_kind(kind, content):
    assert list(read_with_report(content)[1].kinds) == [kind]


@pytest.mark.parametrize(
    ("held", "asked"), [(held, asked) for held in HEADED for asked in HEADED if held != asked]
)
def test_another_kind_is_refused_by_naming_the_right_one(held, asked):
    with pytest.raises(InvalidError, match=f"line 1: .*`kind={held}`"):
        read(HEADED[held], kind=asked)


def test_naming_the_columns_insists():
    rows = read(HEADED["ratings"], kind="items", columns="item=movieId")
    assert rows == [{"item": "10", "title": "Fine"}]


@pytest.mark.parametrize(
    ("content", "options", "remedy"),
    [
        ("user,item,quantity\nann,tea,2\n", {}, "`kind=events` or `likes=true`"),
        ("ann,tea\nbob,cola\n", {}, "`kind=events` or `likes=true`"),
        (f"ann,tea,{TIME}\n", {}, "there are times; .* `kind=events`"),
        ("ann,tea,cola\nbob,cola,tea\n", {}, "give the `kind`"),
        ("Date,Name,Rating\n2024-01-25,Heat,4\n", {}, "one person's, name them with `user`"),
        ("item,title,rating\n1,Heat,4\n", {}, "`user`; .* `kind=items`"),
        (HEADED["ratings"], {"user": "ann"}, "does not say whose"),
        ("1 2 3.5\n1 3 4\n", {"kind": "items"}, "`kind=ratings`"),
        (f"1,2,3,{TIME}\n", {"kind": "events"}, "there is no header"),
        ("user,a,b,c\nann,1,1,2\n", {}, "`kind=rankings` or `kind=ratings`"),
        ("Timestamp,a,b\n2024-01-25,1,3\n", {}, "`kind=rankings` or `kind=ratings`"),
        ("a,b\n" + "1,2\n2,1\n" * 3, {"kind": "ratings"}, "use `kind=rankings`"),
        ("1,3,2\n2,1,3\n" * 3, {}, "use `kind=rankings`"),
        ("user,1st,2nd\nann,3,4\n", {"kind": "ratings"}, "use `kind=rankings`"),
        ("user,artistID,plays\n1,7,9\n", {}, "is the item"),
        ("user,band,plays\n1,7,9\n1,8,9\n", {"kind": "ratings"}, "is the item"),
        ("timestamp,user,band,plays\n9,1,7,9\n9,1,8,9\n", {"kind": "ratings"}, "is the item"),
        ("wer,was,note\n1,2,5\n", {"kind": "ratings"}, "is the user"),
        ("user,basket\nann,tea;milk\n", {}, "give the `kind`"),
        ("model_a,model_b,a_won\nx,y,1\n", {}, "is the winner"),
        ("user,age,height\n1,37,190\n", {}, "is the item"),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_remedy(content, options, remedy):
    with pytest.raises(InvalidError, match=f"line 1: .*{remedy}"):
        read(content, **options)


def test_later_json_lines_keep_the_kind(monkeypatch):
    monkeypatch.setattr("mallows_service.imports.reader.formats.text.CHUNK", 8)
    pair = {"user": "ann", "item": "tea"}
    with pytest.raises(InvalidError, match=r"line 2: .* not of ratings"):
        read(json_lines(pair | {"rating": 1}, pair))


@pytest.mark.parametrize(
    ("content", "options", "more"),
    [
        (f"ann,tea,view,{TIME}\n", {"kind": "events"}, {"type": "view", "timestamp": TIME}),
        (f"ann,tea,{TIME}\n", {"kind": "events"}, {"timestamp": TIME}),
        ("ann,tea,view\n", {"kind": "events"}, {"type": "view"}),
        (f"event_time,event_type,product_id,user_id\n{TIME},,tea,ann\n", {},
         {"type": "", "timestamp": TIME}),
        ("user,item,rating,type\nann,tea,5,drink\n", {"likes": True}, {"type": "like"}),
        ("ann,tea\n", {"kind": "ratings", "likes": True}, {"type": "like"}),
        ("sku,quantity\ntea,2\n", {"type": "purchase", "user": "ann"}, {"type": "purchase"}),
    ],
)  # fmt: skip
def test_events(content, options, more):
    rows, report = read_with_report(content, **options)
    assert (rows, list(report.kinds)) == ([{"user": "ann", "item": "tea", **more}], ["events"])


def test_a_movielens_zip_as_likes_keeps_its_titles():
    file = archive({"movies.csv": HEADED["items"], "ratings.csv": HEADED["ratings"]})
    assert list(read_with_report(file, likes=True)[1].kinds) == ["items", "events"]


def test_a_rating_in_each_filled_cell():
    rows, report = read_with_report("user;tea;cola\nann;4,5;\nbob;NA;-1\ncy;3;5\n", missing="-1")
    said = [(row["user"], row["item"], row["rating"]) for row in rows]
    assert (said, report.read) == ([("ann", "tea", 4.5), ("cy", "tea", 3), ("cy", "cola", 5)], 3)


def test_one_persons_list():
    rows, report = read_with_report("Name,Year,Rating\nHeat,1995,4\n", user="ann")
    assert rows == [{"user": "ann", "item": "Heat", "rating": 4}]
    assert report.notes == ["Columns left out: 'Year'."]


@pytest.mark.parametrize(
    ("name", "kind", "count"),
    [
        ("online-retail/items.csv", "items", 3_659),
        ("beauty/items.csv", "items", 12_101),
        ("beauty/purchases.csv.gz", "events", 198_502),
        ("movietweetings/movies.dat", "items", 10_506),
        ("rankings/potato.csv", "rankings", 12),
        ("votes/llmfao.csv", "comparisons", 8_931),
    ],
)
def test_public_data_need_no_options(name, kind, count):
    assert read_with_report(public_file(name).read_bytes())[1].kinds[kind].read == count
