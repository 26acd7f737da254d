"""Random blocks of a program, each as a list of its lines."""

from hypothesis import strategies as st


def nested_blocks(lines, headings):
    """Give blocks that are one of `lines`, or a heading with blocks indented below."""

    def under(heading, body):
        return [heading, *(f"    {line}" for block in body for line in block)]

    def with_a_heading(blocks):
        bodies = st.lists(blocks, min_size=1, max_size=2)
        return st.builds(under, st.sampled_from(headings), bodies)

    return st.recursive(lines, with_a_heading, max_leaves=3)
