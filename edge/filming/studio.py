"""A room, a camera in it, and the drawing of what it sees. OpenGL runs on the processor, with no display."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.random import Generator

from edge.filming.bodies import any_colour
from edge.filming.meshes import Mesh, joined, prism
from runtime.angles import unit
from runtime.errors import KinedgeError
from runtime.simulation.body import rotation
from runtime.simulation.postures import pick
from runtime.vision.picture import Lens

NEAR, FAR = 0.2, 40.0  # metres between which things are drawn
MESA = "sudo apt install libegl-dev libgl-dev libegl-mesa0 libgl1-mesa-dri"
VERTEX_SHADER = """#version 330
uniform mat4 projection;
in vec3 point, colour;
out vec3 place, paint;
void main() { place = point; paint = colour; gl_Position = projection * vec4(point, 1); }
"""
FRAGMENT_SHADER = """#version 330
uniform vec3 light;
in vec3 place, paint;
out vec4 pixel;
void main() {
    vec3 normal = normalize(cross(dFdy(place), dFdx(place)));
    pixel = vec4(paint * (0.75 + dot(normal, light)), 1);
}
"""

_drawing = threading.Lock()


@dataclass(frozen=True)
class Camera:
    """It stands in the room, whose axes are a skeleton's, with the floor at y = 0."""

    position: np.ndarray
    axes: np.ndarray  # (3, 3); the rows are the camera's right, down and ahead
    lens: Lens
    size: tuple[int, int]  # width, height

    def own(self, points: np.ndarray) -> np.ndarray:
        """Points of the room in the camera's axes."""
        return (points - self.position) @ self.axes.T

    def levelled(self, points: np.ndarray) -> np.ndarray:
        """Points of the room as a perfect tracker gives them: from the camera, y up, z away and level."""
        ahead = unit(np.cross(-self.axes[0], (0, 1, 0)))
        return (points - self.position) @ np.array([np.cross((0, 1, 0), ahead), (0, 1, 0), ahead]).T


def aimed(direction: np.ndarray, roll: float) -> np.ndarray:
    """The axes of a camera that looks in this direction, rolled by so many radians."""
    ahead = unit(direction)
    right = unit(np.cross(ahead, (0, 1, 0)))
    return rotation(2, roll) @ np.array([right, np.cross(ahead, right), ahead])


def random_room(rng: Generator, wall: float) -> Mesh:
    """A floor, and at z = `wall` a wall with furniture against it."""
    things = [
        prism((0, -0.5, 0), (30, 1, 30), 0.2 + 0.7 * any_colour(rng)),
        prism((0, 5, wall + 0.5), (30, 10, 1), 0.3 + 0.7 * any_colour(rng)),
    ]
    for _ in range(rng.integers(12)):
        size = rng.uniform(0.2, 1, 3) ** 2 * (1.5, 2.2, 0.4)
        above_floor = rng.choice([0, rng.uniform(0, 1.5)])
        things.append(prism((rng.uniform(-3, 3), size[1] / 2 + above_floor, wall - size[2] / 2), size, any_colour(rng)))
    return joined(things)


def obstacle(rng: Generator, near: np.ndarray) -> Mesh:
    """A rack's post, a rail or a low box, on the floor about the point `near`."""
    post = ((0.07, 2.2, 0.07), 1.1)
    rail = ((1.6, 0.05, 0.05), rng.uniform(0.4, 1.2))
    box = ((0.45, 0.4, 0.3), 0.2)
    size, height = pick(rng, [post, rail, box])  # the height of its middle
    return prism((near[0] + rng.uniform(-0.35, 0.35), height, near[2]), size, any_colour(rng))


def random_light(rng: Generator) -> np.ndarray:
    """Towards a lamp above the camera, in its axes. The longer, the harder the light."""
    return unit(np.array([rng.uniform(-1, 1), rng.uniform(-1, -0.2), -0.7])) * rng.uniform(0.25, 0.6)


def draw(meshes: Sequence[Mesh], camera: Camera, light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the camera sees: (height, width, 3) BGR bytes, and (height, width) exact metres along its axis.

    Raises KinedgeError if Mesa's OpenGL is not installed.
    """
    scene = joined(meshes)
    vertices = np.column_stack([camera.own(scene.vertices), scene.colours]).astype("f4")
    with _drawing:
        context, program = opengl()
        with context:  # OpenGL belongs to one thread at a time, and a source reads pictures on its own
            canvas = _canvas(camera.size)
            canvas.use()
            canvas.clear(0.6, 0.6, 0.6)
            program["projection"].write(_projection(camera).T.astype("f4").tobytes())
            program["light"].value = tuple(light)
            buffers = context.buffer(vertices), context.buffer(scene.triangles.astype("i4"))
            array = context.vertex_array(program, [(buffers[0], "3f 3f", "point", "colour")], buffers[1])
            array.render()
            for held in (array, *buffers):
                held.release()
            colour = np.frombuffer(canvas.read(components=4), np.uint8)
            depth = np.frombuffer(canvas.read(components=1, attachment=-1, dtype="f4"), "f4")
    width, height = camera.size
    metres = NEAR * FAR / (FAR - depth.reshape(height, width) * (FAR - NEAR))
    return cv2.cvtColor(colour.reshape(height, width, 4), cv2.COLOR_BGRA2BGR), metres


def _projection(camera: Camera) -> np.ndarray:
    """OpenGL's rows run upwards, so with y down they are read out in a picture's order."""
    (x_scale, y_scale) = 2 * camera.lens.focal / camera.size
    (x_shift, y_shift) = 2 * (camera.lens.centre + 0.5) / camera.size - 1  # a pixel's middle has whole coordinates
    return np.array(
        [
            [x_scale, 0, x_shift, 0],
            [0, y_scale, y_shift, 0],
            [0, 0, (FAR + NEAR) / (FAR - NEAR), -2 * FAR * NEAR / (FAR - NEAR)],
            [0, 0, 1, 0],
        ]
    )


@cache
def opengl() -> tuple[Any, Any]:
    """The context and the shaders. Raises KinedgeError if Mesa's OpenGL is not installed."""
    try:
        context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    except Exception as error:  # moderngl raises nothing narrower
        raise KinedgeError(f"filming needs OpenGL ({error}); run `{MESA}`") from error
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    context.front_face = "cw"  # as the picture is drawn upside down
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    context.__exit__(None, None, None)  # it was made current to this thread
    return context, program


@cache
def _canvas(size: tuple[int, int]) -> Any:
    return opengl()[0].simple_framebuffer(size)
