"""The indicative Graf type of a 2D measurement."""

TWELVE_WEEKS_DAYS = 84


def classify_graf_type(
    alpha_deg: float | None,
    beta_deg: float | None,
    *,
    adequate: bool,
    decentred: bool,
    stressed: bool = False,
    age_days: int | None = None,
) -> str | None:
    """Return the Graf type, or the types that the values cannot tell apart.

    Return `None` for an inadequate or stressed scan, and for a centred hip with no `alpha_deg`.
    """
    if stressed or not adequate:
        return None
    in_critical_range = alpha_deg is not None and 43 <= alpha_deg < 50
    # Type D is the first stage of decentring, so a displaced head does not exclude it.
    if in_critical_range and beta_deg is not None and beta_deg > 77:
        return "D"
    if in_critical_range and beta_deg is None:
        return "D, III or IV" if decentred else "IIc or D"
    if decentred or (alpha_deg is not None and alpha_deg < 43):
        return "III or IV"
    if alpha_deg is None:
        return None
    if in_critical_range:
        return "IIc"
    if alpha_deg >= 60:
        return "I"
    if age_days is None:
        return "IIa or IIb"
    return "IIa" if age_days <= TWELVE_WEEKS_DAYS else "IIb"
