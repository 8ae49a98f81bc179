name: ibm-granite/granite-3.2-8b-instruct
