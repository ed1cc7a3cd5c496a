"""Importing files."""

from typing import Any

from flask_smorest.fields import Upload
from marshmallow import Schema, fields

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import Text
from annotate_server.labeling import imports
from annotate_server.store.imports import Import as StoredImport
from annotate_server.store.projects import Project

blueprint = Blueprint("imports", "Files of items")


class File(Schema):
    file = Upload(required=True)


class Options(Schema):
    id_column = Text(shortest=0)
    label_column = Text(shortest=0)


class Import(Schema):
    id = fields.Integer()
    state = fields.String()
    message = fields.String(allow_none=True)
    added = fields.Integer()


@blueprint.post("/projects/<project>/imports")
@blueprint.arguments(File, location="files")
@blueprint.arguments(Options, location="form")
@blueprint.response(202, Import)
def start(files: dict[str, Any], options: dict[str, Any], project: Project) -> StoredImport:
    """Import a file in the background"""
    return imports.start(services(), project, files["file"].filename, files["file"].stream, options)


@blueprint.get("/projects/<project>/imports/<int(max=2147483647):import_id>")
@blueprint.response(200, Import)
def read(project: Project, import_id: int) -> StoredImport:
    """How far an import has come"""
    return imports.find(services(), project, import_id)
