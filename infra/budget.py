"""A stack's budget, of which AWS Budgets sends alarms. It is free.

The template cannot hold it: CloudFormation lacks that type in some twenty regions.
"""

from contextlib import suppress

from infra.stack import Stack
from shared.storage.backends.aws.client import make_client, storage_errors


class Budget:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._name = f"{stack.name}-{stack.region}"
        with storage_errors("AWS"):
            self._account = make_client("sts", config=None).get_caller_identity()["Account"]
            self._client = make_client("budgets", config=None)

    def replace(self, dollars: int, email: str) -> None:
        """Removes the budget if there is no amount, or nobody to tell."""
        self.delete()
        if not (dollars and email):
            return
        with storage_errors(f"Budget {self._name}"):
            self._client.create_budget(
                AccountId=self._account,
                Budget={
                    "BudgetName": self._name,
                    "BudgetType": "COST",
                    "TimeUnit": "MONTHLY",
                    "BudgetLimit": {"Amount": str(dollars), "Unit": "USD"},
                    # A filter by tag would silently count nothing until the tag is activated.
                    "CostFilters": {"Region": [self._stack.region]},
                    # Or a new account's credits would run out unnoticed.
                    "CostTypes": {"IncludeCredit": False},
                },
                NotificationsWithSubscribers=[
                    {
                        "Notification": {
                            "NotificationType": kind,
                            "ComparisonOperator": "GREATER_THAN",
                            "Threshold": 100,
                            "ThresholdType": "PERCENTAGE",
                        },
                        "Subscribers": [{"SubscriptionType": "EMAIL", "Address": email}],
                    }
                    for kind in ("FORECASTED", "ACTUAL")
                ],
            )

    def delete(self) -> None:
        missing = self._client.exceptions.NotFoundException
        with storage_errors(f"Budget {self._name}"), suppress(missing):
            self._client.delete_budget(AccountId=self._account, BudgetName=self._name)
