"""The AWS back end: DynamoDB, S3 and SQS."""
