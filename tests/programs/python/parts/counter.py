from counter_start import START

bumps: list[None] = []


def bump() -> int:
    bumps.append(None)
    return START + len(bumps)
