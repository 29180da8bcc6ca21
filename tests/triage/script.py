from email.message import EmailMessage


def sorts(claude, label, to="", times=1, reason="It asks for a reply."):
    claude.expect("Sorting", {"reason": reason, "label": label}, to=to, times=times)


def email(subject, text="Hello", **content):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Billing <billing@vendor.example>", "me@shop.example", subject
    message.set_content(text, **content)
    return message


def emails(count):
    return [email(f"Note {number}").as_bytes() for number in range(1, count + 1)]
