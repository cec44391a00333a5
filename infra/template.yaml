AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Newsvane ranks a community's news from what it voted for before.

Parameters:
  CodeBucket:
    Type: String
  CodeKey:
    Type: String
    Description: The Lambda package in CodeBucket.
  Architecture:
    Type: String
    AllowedValues: [arm64, x86_64]
    Default: arm64
  EmulatorUrl:
    Type: String
    Default: ""
    Description: Empty on AWS. An emulator serves the site under a path, which links must have.
  FunctionUrl:
    Type: String
    Default: ""
    Description: On an emulator, the address of a function URL that replaces the gateway.

  Domain:
    Type: String
    Default: ""
    Description: The site's own host name. Empty means the gateway's.
  CertificateArn:
    Type: String
    Default: ""
    Description: A certificate for Domain. Empty means that the stack requests one.
  HostedZoneId:
    Type: String
    Default: ""
    Description: Domain's zone, if it is in this account's Route 53. The stack then adds the records.

  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of alarms, once they have confirmed the subscription.
  RequestsPerSecond:
    Type: Number
    Default: 10
    MinValue: 1
    Description: The gateway answers 429 beyond this rate, which bounds the bill.
  TableUnitsPerSecond:
    Type: Number
    Default: 500
    MinValue: 200
    Description: DynamoDB throttles reads and writes beyond this rate, whatever causes them.
  MonthlyBudget:
    Type: Number
    Default: 25
    MinValue: 0
    Description: In dollars. `newsvane deploy` has AWS Budgets tell AlarmEmail of a higher bill.
  ApiConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: Reserved for the API, and its cap. 0 reserves none, as a new account must.

  # One for each setting, named after it. Empty means the setting's default.
  BaseUrl: { Type: String, Default: "" }
  CorsOrigins: { Type: String, Default: "" }
  Feedback: { Type: String, Default: "" }
  FullText: { Type: String, Default: "" }
  MailFrom: { Type: String, Default: "" }
  Public: { Type: String, Default: "" }
  Ranker: { Type: String, Default: "" }
  Registration: { Type: String, Default: "" }
  RetentionDays: { Type: String, Default: "" }
  SearchUrl: { Type: String, Default: "", NoEcho: true } # it may hold a key
  SiteName: { Type: String, Default: "" }
  SmtpUrl: { Type: String, Default: "", NoEcho: true } # it holds a password
  TrustedProxies: { Type: String, Default: "" }
  VisitorBudget: { Type: String, Default: "" }

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasApiConcurrency: !Not [!Equals [!Ref ApiConcurrency, "0"]]
  IsOnAws: !Equals [!Ref EmulatorUrl, ""]
  HasBaseUrl: !Not [!Equals [!Ref BaseUrl, ""]]
  # A function URL has no throttle, so AWS never gets one. Free LocalStack has no HTTP API.
  HasGateway: !Or [!Condition IsOnAws, !Equals [!Ref FunctionUrl, ""]]
  HasFunctionUrl: !Not [!Condition HasGateway]
  HasDomain: !And [!Condition HasGateway, !Not [!Equals [!Ref Domain, ""]]]
  NeedsCertificate: !And [!Condition HasDomain, !Equals [!Ref CertificateArn, ""]]
  HasHostedZone: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    CodeUri: { Bucket: !Ref CodeBucket, Key: !Ref CodeKey }
    MemorySize: 1024
    LoggingConfig: { LogGroup: !Ref Logs }
    Environment:
      Variables:
        NEWSVANE_STACK: !Ref AWS::StackName
        NEWSVANE_TABLE: !Ref Table
        NEWSVANE_BUCKET: !Ref Bucket
        NEWSVANE_QUEUE_URL: !Ref FeedQueue
        NEWSVANE_BASE_URL: !If
          - HasBaseUrl
          - !Ref BaseUrl
          - !If
            - IsOnAws
            - !If [HasDomain, !Sub "https://${Domain}", !GetAtt Gateway.ApiEndpoint]
            - !If
              - HasGateway
              - !Sub ${EmulatorUrl}/_aws/execute-api/${Gateway}/$default
              - !Ref FunctionUrl
        NEWSVANE_CORS_ORIGINS: !Ref CorsOrigins
        NEWSVANE_FEEDBACK: !Ref Feedback
        NEWSVANE_FULL_TEXT: !Ref FullText
        NEWSVANE_MAIL_FROM: !Ref MailFrom
        NEWSVANE_PUBLIC: !Ref Public
        NEWSVANE_RANKER: !Ref Ranker
        NEWSVANE_REGISTRATION: !Ref Registration
        NEWSVANE_RETENTION_DAYS: !Ref RetentionDays
        NEWSVANE_SEARCH_URL: !Ref SearchUrl
        NEWSVANE_SITE_NAME: !Ref SiteName
        NEWSVANE_SMTP_URL: !Ref SmtpUrl
        NEWSVANE_TRUSTED_PROXIES: !Ref TrustedProxies
        NEWSVANE_VISITOR_BUDGET: !Ref VisitorBudget
        # At this size a function has under one core, so more threads would only contend.
        OPENBLAS_NUM_THREADS: "1"

Resources:
  # Data. The table and the bucket outlive the stack.

  Table: # DynamoDB always encrypts, with a key of its own that costs nothing
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      OnDemandThroughput:
        MaxReadRequestUnits: !Ref TableUnitsPerSecond
        MaxWriteRequestUnits: !Ref TableUnitsPerSecond
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  # No blob is ever overwritten, and adapt keeps old profiles and packs of bodies itself. S3's
  # versioning covers a whole bucket or none of it, and would keep every minute's board too.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  BucketNeedsTls:
    Type: AWS::S3::BucketPolicy
    Condition: IsOnAws # emulators speak plain HTTP
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: { Bool: { aws:SecureTransport: "false" } }

  FeedQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 725 # six times PollFunction's timeout and the window, as AWS advises
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 3

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600 # 14 days, the longest

  # Rights. No function may scan the table, and a job writes only its own blobs.

  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: # a transaction needs the rights of its writes, and none of its own
              - dynamodb:BatchGetItem
              - dynamodb:BatchWriteItem
              - dynamodb:DeleteItem
              - dynamodb:GetItem
              - dynamodb:PutItem
              - dynamodb:Query
              - dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn

  # For the functions that handle what strangers publish, and have no business with readers.
  KeepOffAccounts:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: dynamodb:*
            Resource: !GetAtt Table.Arn
            Condition:
              ForAnyValue:StringLike:
                dynamodb:LeadingKeys: [readers, "reader#*", invitations, notify, "outbox#*"]

  ReadBlobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: s3:ListBucket # without it, a missing blob answers 403 and not 404
            Resource: !GetAtt Bucket.Arn

  AddPacks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/bodies/*
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  # Jobs. Lambda neither retries nor queues a tick, as the next one takes up the same work.

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.aggregate.handler.dispatch
      Timeout: 60
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["feeds#*", outages, refusals, restore, runs]
            - Effect: Allow
              Action: sqs:SendMessage* # MiniStack, unlike AWS, names the batch form apart
              Resource: !GetAtt FeedQueue.Arn
      Events:
        Tick:
          Type: Schedule
          Properties: { Schedule: rate(5 minutes) }

  PollFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.aggregate.handler.poll
      Timeout: 120
      MemorySize: 512 # it mostly waits; the worst feed tried took 285 MB
      EphemeralStorage: { Size: 1024 } # /tmp holds up to 48 downloads of 16 MB
      Policies:
        - !Ref UseTable
        - !Ref KeepOffAccounts
        - !Ref AddPacks
        - Statement:
            - Effect: Allow
              Action: [sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ReceiveMessage]
              Resource: !GetAtt FeedQueue.Arn

  # Not SAM's SQS event, which would grant the function every queue in the account.
  PollTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref PollFunction
      EventSourceArn: !GetAtt FeedQueue.Arn
      BatchSize: 3 # about as many feeds as a poll has time for
      MaximumBatchingWindowInSeconds: 5 # so that a tick's feeds are waited for together
      FunctionResponseTypes: [ReportBatchItemFailures]
      # Bounds the bill where reserved concurrency cannot, as a new account refuses any.
      ScalingConfig: { MaximumConcurrency: 2 }

  ScoreFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.score.handler.score
      Timeout: 110 # a job starts batches for half of this, and so is done by the next tick
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Policies:
        - !Ref UseTable
        - !Ref ReadBlobs
        - Statement:
            - Effect: Allow
              Action: s3:PutObject
              Resource: [!Sub "${Bucket.Arn}/score/*", !Sub "${Bucket.Arn}/activity/*"]
            - Effect: Allow
              Action: s3:DeleteObject # it sweeps for every job
              Resource: !Sub ${Bucket.Arn}/*
            - Effect: Deny
              Action: s3:DeleteObject # but only what can be rebuilt
              Resource: !Sub ${Bucket.Arn}/bodies/*
      Events:
        Tick:
          Type: Schedule
          Properties: { Schedule: rate(1 minute) }

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.search.handler.index
      Timeout: 110
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Policies:
        - !Ref UseTable
        - !Ref KeepOffAccounts
        - Statement: # it reads bodies, and may finish applying score's journal
            - Effect: Allow
              Action: s3:GetObject
              Resource: [!Sub "${Bucket.Arn}/bodies/*", !Sub "${Bucket.Arn}/score/*-journal"]
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt Bucket.Arn
      Events:
        Tick:
          Type: Schedule
          Properties: { Schedule: rate(1 minute) }

  AdaptFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.adapt.handler.adapt
      Timeout: 900
      MemorySize: 1769 # one whole core
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Policies:
        - !Ref UseTable
        - !Ref ReadBlobs
        - Statement:
            - Effect: Allow
              Action: s3:PutObject
              Resource: [!Sub "${Bucket.Arn}/adapt/*", !Sub "${Bucket.Arn}/readers/*"]
            - Effect: Allow
              Action: [s3:PutObject, s3:DeleteObject] # it compacts the packs after retention
              Resource: !Sub ${Bucket.Arn}/bodies/*
      Events:
        Tick:
          Type: Schedule
          # It works at midnight UTC. The other ticks go on with what that run left undone.
          Properties: { Schedule: "cron(0/15 * * * ? *)" }

  NotifyFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.notify.handler.notify
      Timeout: 110
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Policies:
        - !Ref ReadBlobs
        - Statement: # it reads articles, and readers' tastes for their digests
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:GetItem, dynamodb:Query]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action:
                - dynamodb:BatchWriteItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [notify, "outbox#*", outages, runs]
      Events:
        Tick:
          Type: Schedule
          Properties: { Schedule: rate(1 minute) }

  # The API. Its gateway is spelled out, as MiniStack makes no routes of SAM's HttpApi event.

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: functions.api.handler.api
      Timeout: 29 # the gateway gives up after 30 seconds
      ReservedConcurrentExecutions: !If [HasApiConcurrency, !Ref ApiConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref UseTable
        - !Ref ReadBlobs
        - !Ref AddPacks # for the links and stars that readers bring
        - Statement: # it queues a feed that has just been added
            - Effect: Allow
              Action: sqs:SendMessage*
              Resource: !GetAtt FeedQueue.Arn
      Tags: # LocalStack names a function URL after this tag. Its CORS rules need the name beforehand
        _custom_id_: !Ref AWS::StackName

  Gateway:
    Type: AWS::ApiGatewayV2::Api
    Condition: HasGateway
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  GatewayIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Condition: HasGateway
    Properties:
      ApiId: !Ref Gateway
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  GatewayRoute:
    Type: AWS::ApiGatewayV2::Route
    Condition: HasGateway
    Properties:
      ApiId: !Ref Gateway
      RouteKey: $default
      Target: !Sub integrations/${GatewayIntegration}

  GatewayStage: # with no access log, as addresses hold feed tokens and invitation codes
    Type: AWS::ApiGatewayV2::Stage
    Condition: HasGateway
    Properties:
      ApiId: !Ref Gateway
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: 100 # ten first visits at once, each a page and its static files

  GatewayPermission:
    Type: AWS::Lambda::Permission
    Condition: HasGateway
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*

  EmulatedUrl:
    Type: AWS::Lambda::Url
    Condition: HasFunctionUrl
    Properties:
      TargetFunctionArn: !GetAtt ApiFunction.Arn
      AuthType: NONE

  EmulatedUrlPermission:
    Type: AWS::Lambda::Permission
    Condition: HasFunctionUrl
    Properties:
      Action: lambda:InvokeFunctionUrl
      FunctionName: !Ref ApiFunction
      Principal: "*"
      FunctionUrlAuthType: NONE

  # The site's own address. The gateway's goes on working, for the feeds and apps that have it.

  Certificate:
    Type: AWS::CertificateManager::Certificate
    Condition: NeedsCertificate
    Properties:
      DomainName: !Ref Domain
      ValidationMethod: DNS
      DomainValidationOptions: !If
        - HasHostedZone
        - [{ DomainName: !Ref Domain, HostedZoneId: !Ref HostedZoneId }]
        - !Ref AWS::NoValue

  GatewayDomain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata: # cfn-lint checks CertificateArn's empty default, which the condition rules out
      cfn-lint: { config: { ignore_checks: [W1030] } }
    Properties:
      DomainName: !Ref Domain
      DomainNameConfigurations:
        - CertificateArn: !If [NeedsCertificate, !Ref Certificate, !Ref CertificateArn]
          EndpointType: REGIONAL
          SecurityPolicy: TLS_1_2

  GatewayMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties:
      ApiId: !Ref Gateway
      DomainName: !Ref GatewayDomain
      Stage: !Ref GatewayStage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasHostedZone
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref Domain
      Type: A
      AliasTarget:
        DNSName: !GetAtt GatewayDomain.RegionalDomainName
        HostedZoneId: !GetAtt GatewayDomain.RegionalHostedZoneId

  # Monitoring. Each alarm costs $0.10 a month.

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  # Crashes, errors that a job survives, and timeouts, of all the functions at once. With no default
  # value, the metric is billed only for the hours that have an error.
  LoggedErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '?"[ERROR]" ?"\"level\":\"ERROR\"" ?"Status: error" ?"Status: timeout"'
      MetricTransformations:
        - MetricNamespace: Newsvane
          MetricName: !Sub ${AWS::StackName}.LoggedErrors
          MetricValue: "1"

  AlarmTopic: # CloudWatch cannot publish to a topic that is encrypted with AWS's own key
    Type: AWS::SNS::Topic
    Condition: HasAlarmEmail
    Properties:
      Subscription: [{ Protocol: email, Endpoint: !Ref AlarmEmail }]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasGateway
    Properties:
      AlarmName: !Sub ${AWS::StackName}.errors.api
      AlarmDescription: Five or more requests have failed in five minutes.
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{ Name: ApiId, Value: !Ref Gateway }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching

  LoggedErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}.errors.logged
      AlarmDescription: The functions have logged three or more errors in an hour.
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]
      Namespace: Newsvane
      MetricName: !Sub ${AWS::StackName}.LoggedErrors
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}.dead-letters
      AlarmDescription: Some feeds could not be polled. See `newsvane status`.
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  StalledJobsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}.stalled-jobs
      AlarmDescription: A job has not succeeded for too long. See `newsvane status`.
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]
      Namespace: Newsvane
      MetricName: StalledJobs
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Minimum
      Period: 900
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: breaching # dispatch sends the metric, so this is how its own failure shows

Outputs:
  ApiId:
    Condition: HasGateway
    Value: !Ref Gateway
  ApiUrl:
    Value: !If [HasGateway, !GetAtt Gateway.ApiEndpoint, !GetAtt EmulatedUrl.FunctionUrl]
  DomainTarget:
    Condition: HasDomain
    Value: !GetAtt GatewayDomain.RegionalDomainName
  Budget:
    Value: !Sub ${MonthlyBudget} dollars a month
  DeadLetterQueueUrl:
    Value: !Ref DeadLetterQueue
  LogGroup:
    Value: !Ref Logs

  # Named after the settings that point the command at this stack's data.
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Bucket
  QueueUrl:
    Value: !Ref FeedQueue
