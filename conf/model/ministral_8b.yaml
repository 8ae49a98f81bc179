name: mistralai/Ministral-8B-Instruct-2410
