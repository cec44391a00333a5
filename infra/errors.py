from shared.core.errors import NewsvaneError


class DeployError(NewsvaneError):
    """The package could not be built, or CloudFormation refused the stack."""
