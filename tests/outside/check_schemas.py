"""Checks the suite in the current directory against its schemas, as an editor would."""

import json
from pathlib import Path

import jsonschema
from ruamel.yaml import YAML

yaml = YAML(typ="safe", pure=True)
# Editors keep dates as text.
yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
for schema in sorted(Path("fixture/schema").glob("*.json")):
    jsonschema.validate(yaml.load(Path(f"fixture/{schema.stem}.yaml")), json.loads(schema.read_text()))
    print(schema.stem, "fits")
