import pytest

from verifier.analysis.redaction import HIDDEN, redact

SECRET = "a1B2" * 10


@pytest.mark.parametrize(
    "template",
    [
        "echo ghp_{}",
        "key sk-ant-api03-{}",
        "xoxb-{}",
        "eyJhbGciOiJI.eyJzdWIiOiIx.{}",
        "export AWS_SECRET_ACCESS_KEY={}",
        "PGPASSWORD='x {}' psql",
        '{{"api_key": "{}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "login --password {} --verbose",
        "psql postgres://me:{}@db/shop",
        "curl -H 'Authorization: Basic {}' x",
        "curl -u me:{} x",
        "curl 'x?access_token={}&page=2'",
        "mysql -uroot -p{} shop",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}",
    ],
)
def test_secrets_are_hidden(template):
    shown = redact(template.format(SECRET))
    assert "a1B2" not in shown
    assert HIDDEN in shown


@pytest.mark.parametrize(
    "text",
    [
        "grep -rn password src/tokens.py",
        "git show 9e62a85f00c1d90a58f36c6f27fc5223b71d1b16",
        "max_tokens=100; if token == other; Token::new()",
        "git clone ssh://git@example.com:22/a.git; mkdir -p task-runner-for-the-2nd-time",
        "The bearer of café news",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_what_surrounds_a_secret_is_kept():
    assert redact(f"A_TOKEN={SECRET} make && ls") == f"A_TOKEN={HIDDEN} make && ls"
