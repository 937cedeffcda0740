import pytest

from tests.support.policy import Governed

RULES = [
    {"tool": "Bash", "command": "git push", "decision": "deny"},
    {"tool": "Bash", "command": "rm -rf", "decision": "deny"},
    {"tool": "Bash", "sql": "write", "decision": "deny"},
]


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("git status; git commit -m 'git push'", None),
        ("Get-ChildItem src | Where-Object { $_.Length -gt 1 } | Sort-Object Name 2>$null", None),
        ("$text = Get-Content contracts/a.json; Write-Output $text # git push", None),
        (r"Set-Content -Path src\a.txt -Value 'x'; 'y' > src/b.txt", None),
        ("Copy-Item contracts/a.json src/a.json", None),
        ("if ($true) { & 'Git.exe' push }", "deny"),
        ("$out = git push", "deny"),
        ('echo "$(git push)"', "deny"),
        ("pwsh -Command 'git push'", "deny"),
        ("sudo git push", "deny"),
        ("'x' | Out-File README.md", "deny"),
        ("& $program push", "ask"),
        ("git $action", "ask"),
        ("Invoke-Expression $line", "ask"),
        ("Remove-Item -Recurse -Force src/old", "ask"),
        ("psql -c 'drop table a'", "ask"),
        ("Set-Content $path x", "ask"),
        ("[IO.File]::WriteAllText('a', 'b')", "ask"),
    ],
)
def test_limits_hold_or_follow_on_error(tmp_path, line, decision):
    governed = Governed(tmp_path, {"rules": RULES, "write": ["src/**"], "on_error": "ask"})
    assert governed.decision("PowerShell", command=line) == decision


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        (r"Set-Content .\contracts\a.json '{}'", "deny"),
        ("cd contracts; del a.json", "deny"),
        ("echo x >> verifier.toml", "deny"),
        ("[IO.File]::WriteAllText('verifier.toml', '')", "deny"),
        ("Get-Content verifier.toml > copy.txt; Remove-Item $old; & $tool", None),
    ],
)
def test_protected_paths_hold_with_no_policy(tmp_path, line, decision):
    assert Governed(tmp_path).decision("PowerShell", command=line) == decision
