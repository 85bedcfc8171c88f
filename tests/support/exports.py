"""Writes the files of published games."""

import zipfile

from inkterm import compile_source


def compile_json(source):
    return compile_source(source).json


def build_script(source):
    return f"var storyContent = {compile_json(source)};"


def write_directory(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def write_archive(file, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file
