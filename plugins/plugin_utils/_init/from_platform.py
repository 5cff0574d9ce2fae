"""Reads the machines that `day0_from` matches from their platform, and drafts a description from them."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._core import tls
from ...module_utils._core.checks import init
from ...module_utils._core.findings import Finding, FindingError
from ...module_utils._core.machines import Survey
from .._description.defaults.platform import take_port_from_address
from .._description.schema import PLATFORM
from .._description.settings import MergedSettings
from .._description.shapes import Fields
from .._description.tree import from_python
from .._model.place import Place
from .._provider_specs.registry import PLATFORMS
from .._provider_specs.spec import SurveySpec
from .draft import Draft
from .from_machines import from_machines

Credentials = Mapping[str, Mapping[str, object]]  # by platform


def from_platform(source: Mapping[object, object], credentials: Credentials) -> Draft:
    """Return a draft for the machines on a platform. `source` has the keys of `platform`, and the glob `match`."""
    stated = _platform_keys(source)
    platform = PLATFORMS[stated.get("type", "none")]
    if not platform.surveyor:
        supported = [name for name, spec in PLATFORMS.items() if spec.surveyor]
        raise FindingError(init.NO_PLATFORM.about("day0_from", platforms=supported))
    glob = source.get("match")
    if not isinstance(glob, str) or not glob:
        raise FindingError(init.NO_MATCH.about("day0_from"))
    survey = _survey(platform.name, platform.surveyor, stated, credentials.get(platform.name, {}), glob)
    if not survey.all_names and not survey.machines:
        raise FindingError(init.NOTHING_VISIBLE.about("day0_from.match"))
    if not survey.machines:
        raise FindingError(init.NOTHING_MATCHES.about("day0_from.match", names=sorted(survey.all_names)))
    if "ca_path" in stated:  # in a description, a relative path would start at the description's folder
        stated["ca_path"] = os.path.abspath(os.path.expanduser(stated["ca_path"]))
    return from_machines(survey, platform, {**stated, **survey.platform}, platform.surveyor.network_key)


def _platform_keys(source: Mapping[object, object]) -> dict[str, Any]:
    """Validate `day0_from` as the description's section `platform`, and return its keys with `type` first."""
    findings: list[Finding] = []
    place = Place("day0_from")
    written = from_python({key: value for key, value in source.items() if key != "match"}, place)
    description = Fields(place)
    description["platform"] = PLATFORM.read_or_empty(written, place, findings)
    settings = MergedSettings(findings)
    settings.state(description)
    take_port_from_address(settings, findings)
    for finding in findings:
        if finding.status == "fail":
            raise FindingError(finding)
    return dict(sorted(settings.under("platform").items(), key=lambda item: item[0] != "type"))


def _survey(
    platform: str, surveyor: SurveySpec, stated: Mapping[str, object], secrets: Mapping[str, object], glob: str
) -> Survey:
    module = importlib.import_module(f"...module_utils.{surveyor.module}", __package__)
    options = {key: value for key, value in stated.items() if key in module.OPTIONS}
    if surveyor.credentials_option and secrets:
        options[surveyor.credentials_option] = secrets
    else:
        options.update(secrets)
    validation = ArgumentSpecValidator(module.OPTIONS).validate(options)
    if validation.error_messages:  # these are not shown, because they would quote the values
        raise FindingError(init.INVALID_CREDENTIALS.about("day0_credentials", platform=platform))
    tls.require_readable(validation.validated_parameters)
    survey: Survey = module.survey(validation.validated_parameters, glob)
    return survey
