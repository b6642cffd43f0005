"""A first project.json."""

from jade_mcp.checks.discovery.survey import Survey

_KEYS = {"build": "build", "typecheck": "typecheck", "tests": "test"}


def draft_areas(survey: Survey) -> list[dict[str, str]]:
    """One area a folder. A runner that Jade starts itself is left out: as a command, it would give no report."""
    areas: dict[str, dict[str, str]] = {}
    for project in filter(survey.is_main, survey.projects):
        area = areas.setdefault(project.folder, {"path": project.folder or "."})
        if project.language:
            area.setdefault("language", project.language)
    for kind, key in _KEYS.items():
        choices = survey.choices(kind)
        for folder, area in areas.items():
            scripts = [script for project, script in choices if project.folder == folder]
            runs = [script.run for script in scripts if script and not script.obstacle and not script.complete]
            if runs and len(runs) == len(scripts):
                area[key] = " && ".join(runs)
    return list(areas.values())
