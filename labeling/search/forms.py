"""The rule editors, where each line of a box is one term or pattern."""

from typing import Any

from django import forms

from models_ml.logs.settings import SearchSettings


class Lines(forms.CharField):
    def __init__(self, label: str, initial: list[str], rows: int = 6, help_text: str = "") -> None:
        widget = forms.Textarea({"rows": rows, "class": "font-monospace", "spellcheck": "false", "wrap": "off"})
        super().__init__(
            label=label,
            initial="\n".join(initial),
            required=False,
            widget=widget,
            help_text=help_text,
            max_length=50_000,
        )

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def is_between(line: str, mark: str) -> bool:
    return len(line) > 2 and line[0] == line[-1] == mark


def term_lines(terms: tuple[str, ...]) -> list[str]:
    """Quotation marks keep spaces at a term's ends, or stop it from being read as a pattern."""
    return [
        f'"{term}"' if term != term.strip() or is_between(term, "/") or is_between(term, '"') else term
        for term in terms
    ]


def read_terms(lines: list[str]) -> list[str]:
    return [line[1:-1] if is_between(line, '"') else line for line in lines]


class SeedForm(forms.Form):
    def __init__(self, settings: SearchSettings, data: Any = None) -> None:
        super().__init__(data)
        groups = [
            [*term_lines(group.terms), *(f"/{each}/" for each in group.patterns)] for group in settings.seeds.require
        ]
        # There is always one empty box for a further condition, and three for a new rule.
        for number in range(max(len(groups) + 1, 3)):
            lines = groups[number] if number < len(groups) else []
            label = "And one of" if number else "A seed contains one of"
            self.fields[f"require_{number}"] = Lines(label, lines, rows=min(max(len(lines), 2), 7))
        self.fields["exclude"] = Lines("But none of", term_lines(settings.seeds.exclude), rows=2)
        self.fields["keywords"] = Lines(
            "Keywords",
            term_lines(settings.keywords),
            rows=4,
            help_text="The graphs hold each session that has one of these. With none, they hold the whole log.",
        )

    def changes(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        require = [
            {
                "terms": read_terms([line for line in lines if not is_between(line, "/")]),
                "patterns": [line[1:-1] for line in lines if is_between(line, "/")],
            }
            for name, lines in cleaned.items()
            if name.startswith("require_") and lines
        ]
        seeds = {"require": require, "exclude": read_terms(cleaned["exclude"])}
        return {"seeds": seeds, "keywords": read_terms(cleaned["keywords"])}


class UrlRulesForm(forms.Form):
    def __init__(self, settings: SearchSettings, data: Any = None) -> None:
        super().__init__(data)
        self.fields["positive"] = Lines("These show the intent", list(settings.url_rules.positive))
        self.fields["negative"] = Lines(
            "These do not",
            list(settings.url_rules.negative),
            help_text="Where both kinds match, the positive rule wins.",
        )

    def changes(self) -> dict[str, Any]:
        return {"url_rules": self.cleaned_data}
