import json


def test_demo(shop):
    done = shop.run("demo", "--json")
    parts = json.loads(done.stdout)
    assert [(part["received"].split()[0], part["verdict"]["attempt"]) for part in parts] == [
        ("VERIFIED", 1),
        ("VERIFIED", 2),
        ("UNPROVEN", 2),
        ("REJECTED", 2),
    ]
