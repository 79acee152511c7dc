"""The yardstick: a FastAPI route that returns a constant list of ten items."""

from fastapi import FastAPI

app = FastAPI()

REPLY = {"user": "10", "items": [{"item": str(item), "p_top": 0.1} for item in range(10)]}


@app.get("/recommend/{user}")
async def recommend(user: str):
    return REPLY
