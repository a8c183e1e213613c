// Fills one image of the state with zeros. No API of a bundle's has to know another way.
//
// Defines  CLEARED_FORMAT

layout(CLEARED_FORMAT, binding = BINDING(0, 1)) writeonly uniform highp image2D cleared;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(texel, imageSize(cleared)))) imageStore(cleared, texel, vec4(0));
}
