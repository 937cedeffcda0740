"""The report in a real browser. It may run no script, so a page that frames it does the looking."""

import html
import json
import re

import pytest

from tests.views.chromium import PROGRAM, chromium
from tests.views.records import HOSTILE, check
from verifier.views.page.rendering import render
from verifier.views.page.summary import summarise
from verifier.views.wording.plain import printable

pytestmark = pytest.mark.skipif(not PROGRAM, reason="Chromium is not on PATH")

PROBE = """<!doctype html><meta charset="utf-8"><pre id="seen"></pre>
<script>
function look(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const closed = page.body.innerText;
  all("summary").forEach(row => row.click());
  document.getElementById("seen").textContent = JSON.stringify({
    closed, opened: page.body.innerText, title: page.title,
    active: all("script, img, link, iframe, a, [src], [href], [style]").map(element => element.outerHTML),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: frame.contentWindow.getComputedStyle(page.body).backgroundColor,
    bars: all(".track rect").map(bar => bar.getBoundingClientRect().width),
  });
}
</script>
<iframe src="report.html" width="WIDTH" height="800" onload="look(this)"></iframe>"""


def seen(folder, page, *flags, width=1200):
    (folder / "report.html").write_bytes(page)
    (folder / "probe.html").write_text(PROBE.replace("WIDTH", str(width)))
    dom = chromium(folder / "probe.html", "--dump-dom", "--allow-file-access-from-files", *flags).stdout
    return json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))


@pytest.fixture
def page(records):
    run = records.start("a1", HOSTILE, mode="observe", session=HOSTILE[:12])
    records.call(run, HOSTILE, HOSTILE, decision="deny", reason=HOSTILE)
    failed = check("failed", HOSTILE, f"{HOSTILE} {'long' * 100}", ["$.said"])
    records.judge(run, failed, final=False, report={"said": HOSTILE})
    records.judge(run, check(claims=["$.passed"]), report={"passed": 2})
    return render(summarise(records.project))


def test_rows_open_to_their_checks_and_hostile_text_stays_text(tmp_path, page):
    found = seen(tmp_path, page)
    assert "$.passed = 2" in found["opened"] and "$.passed = 2" not in found["closed"]
    assert f"{printable(HOSTILE)} longlong" in found["opened"]
    assert found["active"] == []
    assert found["title"] == "café shop · verifier report"
    assert found["background"] == "rgb(246, 247, 249)"
    assert len(found["bars"]) == 2 and all(found["bars"])


def test_on_a_dark_phone_nothing_spills_over_the_side(tmp_path, page):
    found = seen(tmp_path, page, "--blink-settings=preferredColorScheme=0", width=360)
    assert (found["background"], found["overflow"]) == ("rgb(15, 18, 24)", 0)


def test_the_security_policy_would_stop_what_escaping_missed(tmp_path, page):
    slipped = b"<script>document.title = 'ran'</script><style>body { background: red }</style></main>"
    found = seen(tmp_path, page.replace(b"</main>", slipped))
    assert (found["title"], found["background"]) == ("café shop · verifier report", "rgb(246, 247, 249)")
