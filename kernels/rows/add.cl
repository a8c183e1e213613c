// The sum of one or two maps and a bias.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    vec sum = IN0(ARGUMENTS c, v, x, y) + WEIGHT(c);
#ifdef IN1
    sum += IN1(ARGUMENTS c, v, x, y);
#endif
    return sum;
}
