from pathlib import Path

SERVER = Path(__file__).parents[1] / "tools" / "fixtures" / "mcp_rich.py"


def test_prompts_are_commands_and_resources_are_attachments(begin, write, sent):
    text = f'[mcp.rich]\ncommand = "${{AGENT_PYTHON}}"\nargs = ["{SERVER}"]'
    enter = begin(tools=write("mine.toml", text))
    assert "/plan_trip CITY [WISH]" in enter("/prompts") and "@rich:notes://{name}" in enter(
        "/resources"
    )
    assert "Use /plan_trip CITY" in enter("/plan_trip")
    enter('/plan_trip "New York" what\'s cheap')
    assert "```\nPlan New York: what's cheap\n```" in sent("user")
    assert "Warning" not in enter("/clear", "@rich:notes://tea.txtを要約して")
    assert "```\nThe note on tea.txt.\n```" in sent("user")
    assert "rich failed" in enter("Read @rich:absent://x")
