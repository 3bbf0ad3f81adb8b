import pytest


# Model-labelled codings, each one character away from an edible record.
@pytest.mark.parametrize(
    "codes",
    [
        "x,s,w,f,n,f,w,b,w,e,?,s,s,w,w,p,w,o,p,w,s,g",  # a destroying angel whose base was not dug up
        "x,y,e,t,n,f,c,b,w,t,b,s,s,w,w,p,w,o,p,w,v,d",  # a fly agaric
        "x,y,n,t,n,f,c,b,w,t,b,s,s,w,w,p,w,o,p,w,y,d",  # a panther cap
        "x,y,n,f,n,f,c,b,n,t,b,s,s,w,g,p,w,o,p,n,v,d",  # a Galerina
    ],
)
def test_a_near_match_in_a_decisive_character_is_unknown(cli, codes):
    [record] = cli("identify", "mushroom_tree", codes, "--json").json
    assert (record["verdict"], record["candidates"]) == (None, [])
    assert "nearest edible records" in record["reason"]
