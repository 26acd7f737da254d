"""Slides, a worksheet, a quiz and a worked solution, for two well-known examples."""

from common import read_options

from tinygrad_nn import Value, backward_steps, draw, explain, losses, nn, player


def circuit():
    """The first example of Stanford's CS231n notes on backpropagation."""
    x, y, z = Value(-2, "x"), Value(5, "y"), Value(-4, "z")
    q = x + y
    f = q * z
    q.label, f.label = "q", "f"
    return f, x


def mazur():
    """The 2-2-2 network of Matt Mazur's step-by-step example."""
    model = nn.MLP(2, [2, 2], "sigmoid", output="sigmoid")
    state = {"0.weight": [[0.15, 0.2], [0.25, 0.3]], "0.bias": [0.35, 0.35]}
    model.load_state_dict(
        state | {"2.weight": [[0.4, 0.45], [0.5, 0.55]], "2.bias": [0.6, 0.6]}
    )
    weights = [
        w for layer in model.layers for neuron in layer.neurons for w in neuron.w
    ]
    for k, w in enumerate(weights, 1):
        w.label = f"w{k}"
    error = losses.half_squared_error(model([0.05, 0.1]), [0.01, 0.99])
    error.label = "E"
    return error, weights[4]


if __name__ == "__main__":
    options = read_options(__doc__)
    for example in circuit, mazur:
        (root, wrt), folder = example(), options.out / example.__name__
        for step in range(2 if options.quick else len(list(backward_steps(root))) + 1):
            draw(root, step=step).save(folder / f"slide-{step:02}.png")
        draw(root, answers=False).save(folder / "worksheet.pdf")
        player(root, quiz=True).save(folder / "quiz.html")
        solution = explain(root, wrt=wrt, digits=9)
        (folder / "solution.tex").write_text(solution.latex.document, encoding="utf-8")
        print(explain(root, wrt=wrt, digits=9, ascii=True), end="\n\n")
    root.backward()
    print("wrote", draw(root).save(options.out / "teaching.png"))
