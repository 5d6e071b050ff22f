<AnswerKey xmlns="{{ schemas }}2005-10-01/AnswerKey.xsd">
{% for right_options in key %}<Question>
<QuestionIdentifier>q{{ forloop.counter }}</QuestionIdentifier>
{% for number in right_options %}<AnswerOption><SelectionIdentifier>o{{ number }}</SelectionIdentifier><AnswerScore>1</AnswerScore></AnswerOption>
{% endfor %}</Question>
{% endfor %}</AnswerKey>
