"""What every model shares."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use, so that a command pays only for the models it touches.
    model_config = ConfigDict(
        defer_build=True, extra="forbid", ser_json_bytes="base64", val_json_bytes="base64"
    )
