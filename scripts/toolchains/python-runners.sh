# Django, and the tools that make Python's environments.
"$PYTHON" -m venv python-runners
python-runners/bin/pip install --quiet uv
python-runners/bin/uv pip install --quiet --python python-runners 'django==5.2.*' tblib pytest pytest-cov poetry pipenv hatch pdm tox
