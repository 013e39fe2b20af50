DANA, LEE = "dana@acme.example", "lee@acme.example"


def zoom(number):
    return f"https://acme.zoom.us/j/{85288040000 + number}"


def upcoming(client):
    return client.get("/upcoming")["items"]


def reasons(client):
    return {each["title"]: (each["coming"], each["why"]) for each in upcoming(client)}


def switch(client, title, **choice):
    return client.patch(f"/upcoming/{next(each['id'] for each in upcoming(client) if each['title'] == title)}", choice)


def notices(client):
    return list(client.member.notices.order_by("pk").values_list("text", flat=True))


def press(client, label):
    """The latest button of that name in their inbox."""
    buttons = [each for notice in client.member.notices.order_by("pk") for each in notice.buttons]
    button = [each for each in buttons if each["label"] == label][-1]
    return client.post("/buttons", {"action": button["action"], "target": button["target"]})["text"]
