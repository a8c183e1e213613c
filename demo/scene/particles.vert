#version 330
// The smoke and sparks of one fire: a quad for each instance, placed by the time alone.
uniform mat4 to_screen;
uniform vec3 eye, fire;
uniform float time;
out vec2 corner;
flat out vec4 paint;  // premultiplied, so that sparks add light
flat out float softness;

const int PUFFS = 10;

vec3 random(uint key) {
    uvec3 bits = (key + uvec3(1, 2, 3)) * uvec3(2654435761u, 2246822519u, 3266489917u);
    bits = (bits ^ bits >> 15) * 668265263u;
    return vec3((bits ^ bits >> 13) >> 8) / 16777216.0;
}

void main() {
    bool smoke = gl_InstanceID < PUFFS;
    float lives = time / (smoke ? 3.0 : 0.9) + 0.618 * float(gl_InstanceID) + fire.x;
    float age = fract(lives);
    vec3 chance = random(uint(gl_InstanceID) * 7919u + uint(int(floor(lives))) * 104729u);
    vec3 launch = vec3(chance.x - 0.5, 1.0 + chance.y, chance.z - 0.5);
    vec3 centre = fire + age * (smoke ? launch * 0.8 + vec3(0.4 * age, 0, 0) : launch * 1.3 - vec3(0, 1.4 * age, 0));
    float radius = smoke ? 0.08 + 0.3 * age : 0.012 + 0.012 * chance.y;
    paint = smoke ? vec4(0.8, 0.8, 0.82, 1) * 2.0 * age * (1.0 - age) * (1.0 - age)
                  : vec4(1, 0.95 - 0.6 * age, 0.6 - 0.6 * age, 0.6);
    softness = smoke ? 1.0 : 0.2;

    corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec3 right = normalize(cross(vec3(0, 1, 0), eye - centre)), up = normalize(cross(eye - centre, right));
    gl_Position = to_screen * vec4(centre + radius * (corner.x * right + corner.y * up), 1);
}
