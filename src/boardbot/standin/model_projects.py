"""The stand-in's data model for Projects boards."""

from __future__ import annotations

from dataclasses import field

from boardbot.standin.model import Account, Issue, Node, Repo, entity


@entity
class Option:
    id: str
    name: str
    color: str
    description: str


@entity
class Field(Node):
    prefix = "PVTF"
    project: Project
    name: str
    data_type: str
    options: list[Option] = field(default_factory=list)


@entity
class View(Node):
    prefix = "PVTV"
    project: Project
    number: int
    name: str
    layout: str


@entity
class Workflow(Node):
    prefix = "PWF"
    project: Project
    number: int
    name: str
    enabled: bool
    option_id: str  # the status that it sets, or that sets it off


@entity
class Value(Node):
    prefix = "PVTFV"
    item: Item
    field: Field
    creator: Account
    option: Option | None = None
    text: str | None = None


@entity
class Item(Node):
    prefix = "PVTI"
    project: Project
    content: Issue
    creator: Account
    is_archived: bool = False
    values: dict[Field, Value] = field(default_factory=dict)

    @property
    def status(self) -> str | None:
        value = self.values.get(self.project.status)
        return value.option.name if value and value.option else None


@entity
class StatusChange(Node):
    prefix = "PVTISC"
    project: Project
    actor: Account
    previous_status: str
    status: str
    was_automated: bool


@entity
class Project(Node):
    prefix = "PVT"
    owner: Account
    creator: Account
    number: int
    title: str
    short_description: str | None = None
    readme: str | None = None
    closed: bool = False
    public: bool = False
    fields: list[Field] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    workflows: list[Workflow] = field(default_factory=list)
    repositories: list[Repo] = field(default_factory=list)

    @property
    def status(self) -> Field:
        """The built-in Status field, which is the first single-select one."""
        return next(each for each in self.fields if each.data_type == "SINGLE_SELECT")
