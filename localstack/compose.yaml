# `make localstack` starts this, and deploys to it.
services:
  localstack:
    image: localstack/localstack:4.14.0 # the last release that needs no account
    ports:
      - "127.0.0.1:4566:4566"
    environment:
      DISABLE_EVENTS: "1" # no usage reports
      # LocalStack refuses a form from any origin that is not listed, even the site's own. These are
      # the stacks of `make localstack` and of the browser's test. Never allow all origins: any
      # page could then command a program that holds the Docker socket.
      EXTRA_CORS_ALLOWED_ORIGINS: >-
        http://newsvane.lambda-url.us-east-1.localhost.localstack.cloud:4566,
        http://test-samples.lambda-url.us-east-1.localhost.localstack.cloud:4566
      LAMBDA_RUNTIME_ENVIRONMENT_TIMEOUT: "120" # the first start pulls Lambda's image
    volumes:
      # LocalStack runs each Lambda in a container of its own.
      - /var/run/docker.sock:/var/run/docker.sock
