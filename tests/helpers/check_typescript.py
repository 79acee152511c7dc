"""Generate a TypeScript client from the OpenAPI document, and compile code that uses it.

python -m tests.helpers.check_typescript
"""

import json
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

from mallows_service.api.app import create_app
from tests.helpers.pages import ROOT, blocks_of

STEPS = (
    "npm install --no-package-lock --ignore-scripts --no-audit --no-fund",
    "npx --no -- openapi-typescript openapi.json --default-non-nullable=false -o mallows.ts",
    "npx --no -- tsc --noEmit --strict --target es2022 --module nodenext usage.ts example.ts",
)


def main():
    [example] = blocks_of(ROOT / "docs" / "clients.md", "ts")
    with tempfile.TemporaryDirectory(prefix="mallows-typescript-") as folder, chdir(folder):
        shutil.copytree(ROOT / "tests" / "typescript", folder, dirs_exist_ok=True)
        Path("openapi.json").write_text(json.dumps(create_app().openapi()))
        Path("example.ts").write_text(example.code)
        for step in STEPS:
            subprocess.run(step.split(), check=True)
    print("The generated TypeScript client compiles")


if __name__ == "__main__":
    main()
