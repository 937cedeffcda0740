import json


def test_demo(shop):
    done = shop.run("demo", "--json")
    parts = json.loads(done.stdout)
    assert [(part["received"].split()[0], part["verdict"]["attempt"]) for part in parts] == [
        ("VERIFIED", 2),
        ("VERIFIED", 1),
        ("UNPROVEN", 2),
        ("REJECTED", 2),
    ]
    assert "1 example passes" in parts[0]["received"]
