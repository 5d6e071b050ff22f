from django import template

from labeling.crowd.money import as_money

register = template.Library()
register.filter("money", as_money)
